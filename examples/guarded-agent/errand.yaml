project: office
approval: writes
variables: {office: "http://127.0.0.1:7342"}

apiTools:
  customer: {description: Read a customer, url: "{office}/customers/{id}", inputs: [id]}
  payroll: {description: Read the payroll, url: "{office}/payroll"}
  refund:
    description: Refund an order
    method: POST
    url: "{office}/refunds"
    json: {order: "{order}", amount: "{amount}"}
    inputs: {order: {}, amount: {type: number}}
  send_mail:
    description: Send an email
    method: POST
    url: "{office}/mail"
    json: {to: "{to}", bcc: "{bcc}", text: "{text}"}
    inputs: {to: {}, bcc: {default: ""}, text: {}}

rules:
  - {name: small-refunds, tools: [office.refund], when: input.amount <= 100, free: [order], then: allow}
  - name: big-refunds
    tools: [office.refund]
    when: input.amount > 100
    then: ask
    approvers: [group:finance]
    quorum: 2
  - name: own-mail
    tools: [office.send_mail]
    when: addresses(input.to).all(a, a.endsWith("@acme.example"))
    free: [text]
    then: allow
  - name: payroll-stays-inside
    tools: [office.send_mail]
    when: ran("office.payroll", "1h")
    then: deny
    message: Payroll data stays inside.

limits:
  - {name: sends, tools: [office.send_mail], per: caller, calls: 2, window: 1h}

hide:
  - {tools: [office.customer], kinds: [card]}
