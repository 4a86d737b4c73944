# `errand test` runs these in order, with no network and no real secret.

- name: a small refund goes at once
  tool: PROJECT.refund
  input: {order: "17", amount: 5}
  expect: {status: succeeded, rule: small-refunds}

- name: a large refund waits for a person
  tool: PROJECT.refund
  input: {order: "17", amount: 250}
  expect: {status: pending_approval}

- name: it runs once they approve
  tool: PROJECT.refund
  input: {order: "17", amount: 250}
  approvedBy: [admin]
  expect:
    status: succeeded
    output: {outputVars: {receipt: Refunded 250 of order 17.}}
