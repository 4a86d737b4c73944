- name: the refund waits, and only the order is read
  tool: shop.refund_order
  input: {order: "7"}
  replies: [&order {method: GET, url: "http://127.0.0.1:7341/orders/7", json: {cents: 2500, customer: ada@example.com}}]
  expect: {status: pending_approval, requests: [{method: GET}]}

- name: once it is approved the function goes on, and repeats nothing
  tool: shop.refund_order
  input: {order: "7"}
  approvedBy: [admin]
  replies:
    - *order
    - {method: POST, url: "http://127.0.0.1:7341/orders/7/refunds", json: {id: re_1}}
    - {method: GET, url: "http://127.0.0.1:7341/receipts/re_1", headers: {Content-Type: application/pdf}, text: "%PDF"}
    - {tool: mail.send_email, output: {id: sent}}
  expect:
    status: succeeded
    output: {outputVars: {refund: re_1}}
    requests:
      - {method: GET}
      - {method: POST, json: {cents: 2500}}
      - {method: GET}
      - {tool: mail.send_email, input: {to: ada@example.com, attachments: [{filename: receipt.pdf}]}}
