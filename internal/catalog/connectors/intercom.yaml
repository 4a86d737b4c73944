connector: intercom
title: Intercom
description: Read, answer and route support conversations, and keep contacts up to date.
keywords: [support, helpdesk, customer chat, inbox]
baseUrl: https://api.intercom.io
auth:
  description: An app's access token, from the Developer Hub
oauth:
  authUrl: https://app.intercom.com/oauth
  tokenUrl: https://api.intercom.io/auth/eagle/token
# Without this, each app gets the version that its settings name.
headers: {Intercom-Version: "2.14"}
errors:
  code: [errors.0.code]
  message: [errors.#.message]
test:
  url: /me
  account: "{email} at {app.name}"

actions:
  search_conversations:
    description: Find conversations by state, customer, assignee or words in their first message.
    keywords: [open tickets, waiting, unassigned, customer chats]
    effect: read
    inputs:
      state: {enum: [open, closed, snoozed], description: Only those in this state}
      contactId: &contact {minLength: 1, description: "A contact's id, from search_contacts"}
      assigneeId: Only those of this teammate, from list_admins; 0 for the unassigned
      text: {minLength: 1, description: Words that the first message holds}
      updatedAfter: {pattern: &instant '^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$', description: "Only those changed after this time, such as 2025-06-01T00:00:00Z"}
      limit: &limit {type: integer, minimum: 1, maximum: 150, default: 20, description: The most to return in one page}
    compute:
      # A search needs a condition, and matches a first message one word at a time.
      conditions: |
        [{"field": "updated_at", "operator": ">", "value": has(input.updatedAfter) ? int(timestamp(withSeconds(input.updatedAfter))) : 0},
         ?input.?state.optMap(v, {"field": "state", "operator": "=", "value": v}),
         ?input.?contactId.optMap(v, {"field": "contact_ids", "operator": "=", "value": v}),
         ?input.?assigneeId.optMap(v, {"field": "admin_assignee_id", "operator": "=", "value": v})]
        + input.?text.orValue("").split(" ").filter(word, word != "").map(word, {"field": "source.body", "operator": "~", "value": word})
    method: POST
    url: /conversations/search
    json: &search
      query: {operator: AND, value: "{conditions}"}
      pagination: {per_page: "{limit}", starting_after: "{cursor}"}
    paging: &paging {field: pages.next.starting_after}
    output: |
      {"total": body.total_count, "conversations": body.conversations.map(c, c.pick([
        "id", "title", "state", "read", "priority", "created_at", "updated_at", "waiting_since", "admin_assignee_id",
        "team_assignee_id", "source"]))}

  get_conversation:
    description: Read a conversation as plain text, with its last 500 messages and notes.
    keywords: [transcript, chat history, thread]
    inputs:
      conversationId: &conversation {minLength: 1, description: "The conversation's id, from search_conversations"}
    required: [conversationId]
    url: /conversations/{conversationId}
    query: {display_as: plaintext}

  reply_to_conversation:
    description: Send the customer a reply in a conversation. For teammates only, use add_note.
    keywords: [answer, respond, write back]
    inputs: &writing
      conversationId: *conversation
      text: &text {minLength: 1, description: Plain text}
      adminId: &admin "The teammate who does this, from list_admins. The default is the token's own"
    required: [conversationId, text]
    lookups: &me
      me: {url: /me}
    compute: &written
      author: &author 'has(input.adminId) ? input.adminId : lookups.me.id'
      text: &html quote.xml(input.text).replace("\n", "<br>")
    method: POST
    url: /conversations/{conversationId}/reply
    json: {message_type: comment, type: admin, admin_id: "{author}", body: "{text}"}
    output: &state body.pick(["id", "state", "snoozed_until", "admin_assignee_id", "team_assignee_id", "updated_at"])

  add_note:
    description: Add a note to a conversation, which the customer does not see.
    keywords: [internal comment, private, handover]
    inputs: *writing
    required: [conversationId, text]
    lookups: *me
    compute: *written
    method: POST
    url: /conversations/{conversationId}/reply
    json: {message_type: note, type: admin, admin_id: "{author}", body: "{text}"}
    output: *state

  close_conversation:
    description: Close a conversation.
    keywords: [resolve, mark done, solved]
    inputs: &acting {conversationId: *conversation, adminId: *admin}
    required: [conversationId]
    lookups: *me
    compute: &acted {author: *author}
    method: POST
    url: &parts /conversations/{conversationId}/parts
    json: {message_type: close, type: admin, admin_id: "{author}"}
    output: *state

  open_conversation:
    description: Open a conversation that is closed or snoozed.
    keywords: [reopen, wake, unsnooze]
    inputs: *acting
    required: [conversationId]
    lookups: *me
    compute: *acted
    method: POST
    url: *parts
    json: {message_type: open, admin_id: "{author}"}
    output: *state

  snooze_conversation:
    description: Put a conversation aside until a time.
    keywords: [remind later, postpone, follow up]
    inputs:
      <<: *acting
      until: {pattern: *instant, description: "When it opens again, such as 2025-06-02T09:00:00+02:00"}
    required: [conversationId, until]
    lookups: *me
    compute: {author: *author, until: int(timestamp(withSeconds(input.until)))}
    method: POST
    url: *parts
    json: {message_type: snoozed, admin_id: "{author}", snoozed_until: "{until}"}
    output: *state

  assign_conversation:
    description: Hand a conversation to a teammate or a team.
    keywords: [route, escalate, transfer]
    inputs:
      <<: *acting
      assigneeId: "An id from list_admins or list_teams, or 0 for nobody"
      type: {enum: [admin, team], default: admin, description: Whether that is a teammate or a team}
    required: [conversationId, assigneeId]
    lookups: *me
    compute: *acted
    method: POST
    url: *parts
    json: {message_type: assignment, type: "{type}", admin_id: "{author}", assignee_id: "{assigneeId}"}
    output: *state

  tag_conversation:
    description: Add a tag to a conversation.
    keywords: [label, categorise]
    inputs: {<<: *acting, tagId: "The tag's id, from list_tags"}
    required: [conversationId, tagId]
    lookups: *me
    compute: *acted
    method: POST
    url: /conversations/{conversationId}/tags
    json: {id: "{tagId}", admin_id: "{author}"}

  search_contacts:
    description: Find users and leads by email address, name or your own id for them.
    keywords: [look up a customer, person, who is]
    effect: read
    inputs:
      email: Their whole email address
      name: A part of their name
      externalId: Their id in your own system
      limit: *limit
    requiredAny: [email, name, externalId]
    compute:
      conditions: |
        [?input.?email.optMap(v, {"field": "email", "operator": "=", "value": v.lowerAscii()}),
         ?input.?name.optMap(v, {"field": "name", "operator": "~", "value": v}),
         ?input.?externalId.optMap(v, {"field": "external_id", "operator": "=", "value": v})]
    method: POST
    url: /contacts/search
    json: *search
    paging: *paging
    output: |
      {"total": body.total_count, "contacts": body.data.map(c, c.pick([
        "id", "external_id", "role", "email", "name", "phone", "last_seen_at", "custom_attributes"]))}

  get_contact:
    description: Get all that is known of one user or lead.
    keywords: [customer profile, details, attributes]
    inputs: {contactId: *contact}
    required: [contactId]
    url: /contacts/{contactId}

  create_contact:
    description: Create a user or a lead.
    keywords: [new customer, sign up, add a person]
    inputs: &person
      email: Their email address
      externalId: Their id in your own system
      role: {enum: [user, lead], description: A lead is someone who has not signed up}
      name: Their name
      phone: Their number, such as +15551234567
      customAttributes: {type: object, description: Values by the name of an attribute that exists in Intercom}
    requiredAny: [email, externalId, role]
    method: POST
    url: /contacts
    json: &contactFields
      email: "{email}"
      external_id: "{externalId}"
      role: "{role}"
      name: "{name}"
      phone: "{phone}"
      custom_attributes: "{customAttributes}"

  update_contact:
    description: Change the given parts of a user or lead.
    keywords: [edit customer, set attribute]
    inputs: {contactId: *contact, <<: *person}
    required: [contactId]
    requiredAny: [email, externalId, role, name, phone, customAttributes]
    method: PUT
    url: /contacts/{contactId}
    json: *contactFields

  add_contact_note:
    description: Add a note to a contact's profile, for teammates only.
    keywords: [remark, internal comment]
    inputs: {contactId: *contact, text: *text}
    required: [contactId, text]
    compute: {text: *html}
    method: POST
    url: /contacts/{contactId}/notes
    json: {body: "{text}"}

  search_articles:
    description: Find published help center articles, with their text.
    keywords: [knowledge base, faq, documentation]
    inputs: {query: {minLength: 1, description: The words to find}}
    required: [query]
    url: /articles/search
    query: {phrase: "{query}", state: published}
    output: |
      {"total": body.total_count, "articles": body.data.articles.map(a,
        a.pick(["id", "title", "description", "url"]).merge({"text": a.body == null ? "" : plainText(a.body)}))}

  list_admins:
    description: List the teammates with their ids, and whether they are away.
    keywords: [agents, staff, support people]
    url: /admins

  list_teams:
    description: List the teams that conversations can be assigned to.
    keywords: [groups, queues, inboxes]
    url: /teams

  list_tags:
    description: List the tags with their ids.
    keywords: [labels, categories]
    url: /tags
