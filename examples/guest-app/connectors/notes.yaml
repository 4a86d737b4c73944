connector: notes
title: Notes
description: Read and add the notes of one account.
baseUrl: http://127.0.0.1:7341 # main.go puts its own service's address here
test:
  url: /notes
  account: account

actions:
  list_notes:
    description: List the account's notes.
    url: /notes

  add_note:
    description: Add a note.
    inputs:
      text: What the note says
    required: [text]
    method: POST
    url: /notes
    form: {text: "{text}"}
