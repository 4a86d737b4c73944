connector: gmail
title: Gmail
description: Search, read, send and organise the mail of one Google account.
keywords: [email, mail, google]
baseUrl: https://gmail.googleapis.com
oauth:
  dialect: google
  authUrl: https://accounts.google.com/o/oauth2/v2/auth
  tokenUrl: https://oauth2.googleapis.com/token
  revokeUrl: https://oauth2.googleapis.com/revoke
  scopes: [openid, email]
  authParams: {access_type: offline, prompt: consent}
errors:
  code: [error.errors.0.reason, error.status]
  message: [error.message]
  # Google sends these with status 403 too.
  throttled: [rateLimitExceeded, userRateLimitExceeded, RESOURCE_EXHAUSTED]
test:
  url: /gmail/v1/users/me/settings/sendAs
  account: sendAs.#(isPrimary==true).sendAsEmail
  # A token that may only send can read nothing, and is still good.
  accept: [insufficientPermissions]

actions:
  send_email:
    description: Send a new email from the connected account. To answer a message, use reply_to_email.
    keywords: [compose, write]
    scopes: [&send https://www.googleapis.com/auth/gmail.send]
    inputs: &letter
      to: &recipients
        anyOf: [{type: string, minLength: 1}, {type: array, items: {type: string, minLength: 1}, maxItems: 500}]
        description: An address such as ana@example.com or Ana <ana@example.com>, or a list of them
      subject: {maxLength: 2000, description: "The subject, on one line"}
      body: &body The message as plain text
      html: &html The same message as HTML, for mail programs that show it
      cc: &cc {<<: *recipients, description: "Addresses to copy, written as for to"}
      bcc: &bcc {<<: *recipients, description: "Addresses to copy unseen, written as for to"}
      attachments: &attachments
        type: array
        maxItems: 50
        description: Files to attach, 25 MiB in all. Each needs a filename, unless it is a stored file
        items:
          type: object
          properties:
            filename: {type: string, minLength: 1, maxLength: 255}
            contentType: {type: string, maxLength: 255, description: Such as application/pdf}
            file: {type: string, description: "A stored file's id, from an upload or a download"}
            base64: {type: string, description: "The file's bytes, in place of file"}
            text: {type: string, description: "A text file's content, in place of base64"}
            size: {type: integer}
            sha256: {type: string}
          additionalProperties: false
    required: [to, subject, body]
    compute: {message: gmail_new_message}
    method: POST
    url: /gmail/v1/users/me/messages/send
    json: "{message}"
    resumable: &sendLarge
      method: POST
      url: /upload/gmail/v1/users/me/messages/send
      query: {uploadType: resumable}
      headers: {X-Upload-Content-Type: "{uploadContentType}", X-Upload-Content-Length: "{uploadSize}"}
      json: "{message}"

  reply_to_email:
    description: Reply to a message in its thread. The reply goes to its sender unless to is given, and keeps its subject.
    keywords: [answer, respond]
    scopes: [*send, &read https://www.googleapis.com/auth/gmail.readonly]
    inputs: &reply
      messageId: &messageId The message's id, from search_emails
      body: *body
      html: *html
      replyAll: {type: boolean, description: Also copy everyone else who got the message}
      to: *recipients
      cc: *cc
      bcc: *bcc
      attachments: *attachments
    required: [messageId, body]
    compute: {message: gmail_reply}
    method: POST
    url: /gmail/v1/users/me/messages/send
    json: "{message}"
    resumable: *sendLarge

  search_emails:
    description: Find messages, newest first, each with its id, sender, subject, date and a snippet. Use get_email for the text.
    keywords: [inbox, unread, list, received]
    scopes: [*read]
    inputs:
      query: "Gmail's search syntax, such as from:ana@example.com is:unread newer_than:7d has:attachment. Leave it out for all mail"
      labelIds: {type: array, items: {type: string}, description: "Only messages with all these labels, such as INBOX"}
      limit: {type: integer, minimum: 1, maximum: 50, default: 10, description: The most messages to return in one page}
    url: /gmail/v1/users/me/messages
    query: {q: "{query}", labelIds: "{labelIds}", maxResults: "{limit}", pageToken: "{cursor}"}
    paging: &paging {field: nextPageToken}
    output: gmail_summaries

  get_email:
    description: Read one message with its headers, its text and HTML, and a list of its attachments.
    keywords: [read, open, body]
    scopes: [*read]
    inputs: {messageId: *messageId}
    required: [messageId]
    url: /gmail/v1/users/me/messages/{messageId}
    query: {format: full}
    output: gmail_message

  get_thread:
    description: Read every message of a conversation, oldest first.
    keywords: [conversation, whole exchange]
    scopes: [*read]
    inputs:
      threadId: The threadId of any of its messages
    required: [threadId]
    url: /gmail/v1/users/me/threads/{threadId}
    query: {format: full}
    output: gmail_thread

  get_attachment:
    description: Download one attachment, as base64 or as a stored file.
    keywords: [download, file]
    scopes: [*read]
    inputs:
      messageId: *messageId
      attachmentId: The attachment's id, from get_email
    required: [messageId, attachmentId]
    url: /gmail/v1/users/me/messages/{messageId}/attachments/{attachmentId}
    output: gmail_attachment

  create_draft:
    description: Save a new email as a draft, without sending it.
    keywords: [prepare, save unsent]
    scopes: [&compose https://www.googleapis.com/auth/gmail.compose]
    inputs: *letter
    required: [subject, body]
    compute: {message: gmail_new_message}
    method: POST
    url: /gmail/v1/users/me/drafts
    json: {message: "{message}"}
    resumable: &saveLarge {<<: *sendLarge, url: /upload/gmail/v1/users/me/drafts, json: {message: "{message}"}}

  create_reply_draft:
    description: Save a reply to a message as a draft in its thread, without sending it.
    keywords: [prepare answer]
    scopes: [*compose, *read]
    inputs: *reply
    required: [messageId, body]
    compute: {message: gmail_reply}
    method: POST
    url: /gmail/v1/users/me/drafts
    json: {message: "{message}"}
    resumable: *saveLarge

  list_drafts:
    description: List the drafts' ids, each with the id of its message for get_email.
    scopes: [*read]
    inputs:
      query: Gmail's search syntax
      limit: {type: integer, minimum: 1, maximum: 500, default: 20, description: The most drafts to return in one page}
    url: /gmail/v1/users/me/drafts
    query: {q: "{query}", maxResults: "{limit}", pageToken: "{cursor}"}
    paging: *paging

  send_draft:
    description: Send a draft as it is saved.
    scopes: [*compose]
    inputs:
      draftId: The draft's id, from create_draft or list_drafts
    required: [draftId]
    method: POST
    url: /gmail/v1/users/me/drafts/send
    json: {id: "{draftId}"}

  list_labels:
    description: List the account's labels with their ids.
    keywords: [folders]
    scopes: [*read]
    url: /gmail/v1/users/me/labels

  modify_labels:
    description: Add or remove a message's labels. Remove UNREAD to mark it read, remove INBOX to archive it, add STARRED to star it.
    keywords: [archive, mark read, unread, star, spam]
    scopes: [&modify https://www.googleapis.com/auth/gmail.modify]
    inputs:
      messageId: *messageId
      add: {type: array, items: {type: string}, maxItems: 100, description: Ids of the labels to add}
      remove: {type: array, items: {type: string}, maxItems: 100, description: Ids of the labels to remove}
    required: [messageId]
    requiredAny: [add, remove]
    method: POST
    url: /gmail/v1/users/me/messages/{messageId}/modify
    json: {addLabelIds: "{add}", removeLabelIds: "{remove}"}

  trash_email:
    description: Move a message to the trash, where Gmail keeps it for 30 days.
    keywords: [delete]
    scopes: [*modify]
    inputs: {messageId: *messageId}
    required: [messageId]
    method: POST
    url: /gmail/v1/users/me/messages/{messageId}/trash
