- name: the standard reply needs no person
  tool: desk.reply
  caller: support-agent
  input: {ticket: "1", text: Thank you. We are looking into it.}
  replies: [{method: POST, url: "http://127.0.0.1:7341/tickets/1/replies", json: {}}]
  expect: {status: succeeded, requests: [{form: {text: Thank you. We are looking into it.}}]}

- name: any other reply waits
  tool: desk.reply
  caller: support-agent
  input: {ticket: "2", text: We will refund you.}
  expect: {status: pending_approval, requests: []}

- name: a helpdesk that breaks leaves the outcome unknown, and is not asked twice
  tool: desk.reply
  caller: support-agent
  input: {ticket: "2", text: Your parcel left today.}
  approvedBy: [admin]
  replies: [{method: POST, url: "http://127.0.0.1:7341/tickets/2/replies", status: 502}]
  expect: {status: unknown, requests: [{method: POST}]}
