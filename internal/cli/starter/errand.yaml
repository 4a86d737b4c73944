# yaml-language-server: $schema=errand.schema.json
project: "PROJECT"

# A tool that writes waits until a person approves the call.
approval: writes

functions:
  greet:
    file: greet.js
    description: Greet someone by name
    inputs:
      name: {description: Who to greet, default: world}
    outputs: [greeting]
    effect: read
  refund:
    file: refund.js
    description: Refund an order
    inputs:
      order: {description: The order's number}
      amount: {type: number}
    outputs: [receipt]
    effect: write

rules:
  - name: small-refunds # these need nobody
    tools: [PROJECT.refund]
    when: input.amount > 0 && input.amount <= 20
    free: [order]
    then: allow

# To go further, take the # off a block below. `errand dev` applies each save.

# secrets:
#   # The value stands in .env, as SHOP_KEY=..., and is sent only to these hosts.
#   shop_key: {env: SHOP_KEY, hosts: [api.shop.example]}
#   slack_token: {env: SLACK_TOKEN}

# apiTools:
#   add_note:
#     description: Add a note to an order
#     method: POST
#     url: https://api.shop.example/orders/{id}/notes
#     headers: {Authorization: "Bearer {key}"}
#     json: {text: "{text}"}
#     inputs: [id, text]
#     secrets: {key: shop_key}

# connections:
#   team_chat:
#     connector: slack
#     credentials: {token: "{slack_token}"}
