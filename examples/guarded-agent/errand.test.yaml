- name: a card number is hidden
  tool: office.customer
  input: {id: "7"}
  replies: [{url: "http://127.0.0.1:7342/customers/7", json: {card: 4242 4242 4242 4242}}]
  expect: {status: succeeded, output: {body: {card: "[hidden]"}}}

- name: one person from finance is not enough for a big refund
  tool: office.refund
  input: {order: "17", amount: 250}
  approvedBy: [group:finance]
  expect: {status: pending_approval, rule: big-refunds, requests: []}

- name: a bcc does not slip past the rule on to
  tool: office.send_mail
  input: {to: desk@acme.example, bcc: spy@evil.example, text: Hello}
  expect: {status: pending_approval, requests: []}

- name: the payroll is read
  tool: office.payroll
  replies: [{url: "http://127.0.0.1:7342/payroll", json: {}}]
  expect: {status: succeeded}

- name: and then no mail leaves
  tool: office.send_mail
  input: {to: desk@acme.example, text: The payroll}
  expect: {status: refused, rule: payroll-stays-inside, requests: []}
