- name: an order is priced
  tool: shop.total
  input: {price: 21, quantity: 2}
  expect: {status: succeeded, output: {outputVars: {total: 42}}}

- name: the key is sent, and never shown
  tool: shop.get_order
  input: {id: "7"}
  replies: [{method: GET, url: "http://127.0.0.1:7341/orders/7", json: {state: paid, key: test-shop_key}}]
  expect:
    status: succeeded
    output: {body: {state: paid, key: "[secret]"}}
    requests: [{headers: {Authorization: Bearer test-shop_key}}]
