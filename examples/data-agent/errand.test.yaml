- name: the saved query needs its day
  tool: sales.revenue_by_country
  expect: {status: refused, error: {code: VALIDATION_ERROR}}

- name: the saved query needs no person
  tool: sales.revenue_by_country
  caller: dashboard
  input: {since: 2030-02-01}
  replies: [{tool: sales.revenue_by_country, output: {rows: [{country: DE, cents: 14000}]}}]
  expect:
    status: succeeded
    requests: [{tool: sales.revenue_by_country, input: {since: 2030-02-01}}]
