- name: notes are read with the account's token
  tool: notes.list_notes
  replies: [{method: GET, url: "http://127.0.0.1:7341/notes", json: {notes: [Buy milk]}}]
  expect:
    status: succeeded
    output: {notes: [Buy milk]}
    requests: [{headers: {Authorization: Bearer test-notes_token}}]

- name: a new note waits, and nothing is sent
  tool: notes.add_note
  input: {text: Water the plants}
  expect: {status: pending_approval, requests: []}

- name: an approved note is sent once
  tool: notes.add_note
  input: {text: Water the plants}
  approvedBy: [admin]
  replies: [{method: POST, url: "http://127.0.0.1:7341/notes", json: {}}]
  expect: {status: succeeded, requests: [{method: POST, form: {text: Water the plants}}]}
