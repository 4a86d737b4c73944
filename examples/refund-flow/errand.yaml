project: shop

variables:
  service: 127.0.0.1:7341 # main.go puts its own services' address here

secrets:
  shop_key: {env: SHOP_KEY, hosts: [127.0.0.1]}

functions:
  refund_order:
    file: refund.js
    description: Refund an order in full, and mail the receipt to its customer
    inputs: [order]
    effect: write
    uses: [shop.get_order, shop.refund, shop.get_receipt, mail.send_email]

apiTools:
  get_order: &order
    url: http://{service}/orders/{id}
    headers: {Authorization: "Bearer {key}"}
    inputs: [id]
    secrets: {key: shop_key}
  get_receipt:
    <<: *order
    url: http://{service}/receipts/{id}
  refund:
    <<: *order
    description: Pay money back to a customer
    method: POST
    url: http://{service}/orders/{id}/refunds
    json: {cents: "{cents}"}
    inputs: {id: {}, cents: {type: number}}
    requiresApproval: true

connections:
  mail:
    connector: gmail
    settings: {baseUrl: "http://{service}"}
    credentials: {token: "{shop_key}"}
    approval: never
