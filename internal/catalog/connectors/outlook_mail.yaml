connector: outlook_mail
title: Outlook Mail
description: Search, read, send and organise the mail of one Microsoft account.
keywords: [email, mail, inbox, microsoft 365, office 365, exchange]
baseUrl: https://graph.microsoft.com/v1.0
settings:
  tenant: {default: common, description: "The directory's id, for an OAuth app that serves a single one"}
oauth:
  authUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize
  tokenUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token
  scopes: [openid, offline_access, User.Read]
  authParams: {prompt: select_account}
errors:
  code: [error.code]
  message: [error.message]
test:
  url: /me
  account: userPrincipalName
# Without this, a message gets a new id whenever it is moved.
headers: {Prefer: 'IdType="ImmutableId"'}

actions:
  send_email:
    description: Send a new email from the connected account. To answer a message, use reply_to_email.
    keywords: [write to, compose, message someone]
    scopes: &send [Mail.Send]
    inputs: &letter
      to: &recipients
        anyOf: [{type: string, minLength: 1}, {type: array, items: {type: string, minLength: 1}, maxItems: 500}]
        description: An address such as ana@example.com or Ana <ana@example.com>, or a list of them
      subject: {maxLength: 255, description: "The subject, on one line"}
      body: The message
      format: {enum: [text, html], default: text, description: What the body is written in}
      cc: {<<: *recipients, description: "Addresses to copy, written as for to"}
      bcc: {<<: *recipients, description: "Addresses to copy unseen, written as for to"}
      importance: &importance {enum: [low, normal, high], description: How important it is marked}
      attachments:
        type: array
        maxItems: 50
        description: Files to attach, 3 MB in all. Each needs a filename, unless it is a stored file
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
    compute: &parts
      to: &to 'mailboxes(input.to).map(a, {"emailAddress": {"address": a.email, ?"name": a.?name}})'
      cc: 'mailboxes(input.cc).map(a, {"emailAddress": {"address": a.email, ?"name": a.?name}})'
      bcc: 'mailboxes(input.bcc).map(a, {"emailAddress": {"address": a.email, ?"name": a.?name}})'
      attachments: outlook_attachments
    method: POST
    url: /me/sendMail
    json:
      message: &message
        subject: "{subject}"
        body: {contentType: "{format}", content: "{body}"}
        toRecipients: "{to}"
        ccRecipients: "{cc}"
        bccRecipients: "{bcc}"
        importance: "{importance}"
        attachments: "{attachments}"

  reply_to_email:
    description: Reply to a message in its conversation. The reply goes to its sender, and quotes it.
    keywords: [answer, respond, write back]
    scopes: *send
    inputs:
      messageId: &id {minLength: 1, description: "The message's id, from search_emails"}
      body: The reply as plain text
      replyAll: {type: boolean, description: Also copy everyone else who got the message}
    required: [messageId, body]
    compute:
      # Outlook reads a comment as HTML.
      body: &comment quote.xml(input.body).replace("\n", "<br>")
      kind: 'input.?replyAll.orValue(false) ? "replyAll" : "reply"'
    method: POST
    url: /me/messages/{messageId}/{kind}
    json: {comment: "{body}"}

  forward_email:
    description: Forward a message with its attachments.
    keywords: [pass on, send along, share mail]
    scopes: *send
    inputs: {messageId: *id, to: *recipients, body: "A note to put above it, as plain text"}
    required: [messageId, to]
    compute: {to: *to, body: *comment}
    method: POST
    url: /me/messages/{messageId}/forward
    json: {toRecipients: "{to}", comment: "{body}"}

  search_emails:
    description: Find messages, newest first, each with its id, sender, subject, date and a preview. Use get_email for the text.
    keywords: [unread, recent mail, check inbox, look for]
    scopes: &read [Mail.Read]
    inputs:
      query: {minLength: 1, description: "Words, or Outlook's search syntax, such as from:ana@example.com subject:invoice hasAttachments:true received>=2025-06-01"}
      folder: &folder {pattern: '^[\w=+-]+$', description: "A folder's id from list_folders, or inbox, drafts, sentitems, archive, junkemail or deleteditems"}
      unread: {type: boolean, description: "Only unread messages, or with false only read ones. It cannot be given with query"}
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 20, description: The most to return in one page}
    compute:
      place: 'has(input.folder) ? "mailFolders/" + input.folder + "/messages" : "messages"'
      query: 'has(input.unread) ? refuse("unread", "cannot be given with query; Outlook does not filter a search") : quote.double(input.query)'
      # Outlook refuses an order beside a search, and a filter that does not begin with the field of the order.
      order: 'has(input.query) ? optional.none() : optional.of("receivedDateTime desc")'
      unread: '"receivedDateTime ge 1900-01-01T00:00:00Z and isRead eq " + string(!input.unread)'
    url: /me/{place}
    styles: {place: slashes}
    query:
      $search: "{query}"
      $filter: "{unread}"
      $orderby: "{order}"
      $select: conversationId,subject,from,toRecipients,receivedDateTime,isRead,hasAttachments,bodyPreview
      <<: &page {$top: "{limit}", $skip: "{cursor.skip}", $skiptoken: "{cursor.skiptoken}"}
    paging: &paging {field: '\@odata\.nextLink', parameters: [$skip, $skiptoken]}
    output: '{"messages": body.value.map(m, m.omit(["@odata.etag"]))}'

  get_email:
    description: Read one message with its recipients, its text and a list of its attachments.
    keywords: [open, full text, content]
    scopes: *read
    inputs: {messageId: *id}
    required: [messageId]
    url: /me/messages/{messageId}
    headers: {Prefer: 'IdType="ImmutableId", outlook.body-content-type="text"'}
    query:
      $select: conversationId,subject,from,replyTo,toRecipients,ccRecipients,bccRecipients,receivedDateTime,isRead,isDraft,flag,categories,importance,body,webLink
      $expand: attachments($select=id,name,contentType,size,isInline)
    output: &plain body.omit(["@odata.context", "@odata.etag"])

  get_attachment:
    description: Get the content of a message's attachment, as text, as base64 or as a stored file.
    keywords: [download, attached file, save]
    scopes: *read
    inputs: {messageId: *id, attachmentId: {minLength: 1, description: "The attachment's id, from get_email"}}
    required: [messageId, attachmentId]
    url: /me/messages/{messageId}/attachments/{attachmentId}/$value
    headers: {Accept: "*/*"}
    output: file_content

  create_draft:
    description: Save an email in Drafts, without sending it.
    keywords: [prepare, write for later, unsent]
    scopes: &write [Mail.ReadWrite]
    inputs: *letter
    required: [subject, body]
    compute: *parts
    method: POST
    url: /me/messages
    json: *message
    output: &brief body.pick(["id", "subject", "parentFolderId", "isRead", "flag", "importance", "webLink"])

  send_draft:
    description: Send a draft as it is now.
    keywords: [saved email, prepared message]
    scopes: *send
    inputs: {messageId: *id}
    required: [messageId]
    method: POST
    url: /me/messages/{messageId}/send

  update_email:
    description: Mark a message as read or unread, flag it, or change its importance.
    keywords: [mark seen, follow up, star]
    scopes: *write
    inputs:
      messageId: *id
      isRead: {type: boolean, description: Whether it counts as read}
      flag: {enum: [notFlagged, flagged, complete], description: Its flag for follow-up}
      importance: *importance
    required: [messageId]
    requiredAny: [isRead, flag, importance]
    method: PATCH
    url: /me/messages/{messageId}
    json: {isRead: "{isRead}", flag: {flagStatus: "{flag}"}, importance: "{importance}"}
    output: *brief

  move_email:
    description: Move a message to another folder, such as archive.
    keywords: [file away, archive, mark as junk, spam]
    scopes: *write
    inputs: {messageId: *id, folder: *folder}
    required: [messageId, folder]
    method: POST
    url: /me/messages/{messageId}/move
    json: {destinationId: "{folder}"}
    output: *brief

  trash_email:
    description: Move a message to Deleted Items.
    keywords: [delete, bin, throw away]
    scopes: *write
    inputs: {messageId: *id}
    required: [messageId]
    method: POST
    url: /me/messages/{messageId}/move
    json: {destinationId: deleteditems}
    output: *brief

  list_folders:
    description: List the mail folders at the top, or inside one folder, with their numbers of unread messages.
    keywords: [mailboxes, unread count, subfolders]
    scopes: *read
    inputs: {folder: *folder, limit: *limit}
    compute: &parent {place: 'has(input.folder) ? "mailFolders/" + input.folder + "/childFolders" : "mailFolders"'}
    url: /me/{place}
    styles: {place: slashes}
    query: *page
    paging: *paging
    output: '{"folders": body.value}'

  create_folder:
    description: Create a mail folder at the top, or inside another.
    keywords: [organise, subfolder, label]
    scopes: *write
    inputs: {name: The new folder's name, folder: *folder}
    required: [name]
    compute: *parent
    method: POST
    url: /me/{place}
    styles: {place: slashes}
    json: {displayName: "{name}"}
    output: *plain
