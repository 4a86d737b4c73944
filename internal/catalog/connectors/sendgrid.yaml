connector: sendgrid
title: SendGrid
description: Send email with SendGrid, and look at templates, bounces, statistics and contacts.
keywords: [email, newsletter, marketing]
baseUrl: https://api.sendgrid.com
auth:
  description: An API key (SG.)
errors:
  message: [errors.#.message, errors.#.field]
test:
  # This is the one read that every key may make. It does not name the account.
  url: /v3/scopes

actions:
  send_email:
    description: Send an email. Success means that SendGrid has accepted it, not that it has arrived.
    keywords: [transactional]
    inputs:
      subject: {minLength: 1, pattern: '^[^\r\n]*$', description: "The subject, on one line"}
      body: {minLength: 1, description: The message as plain text}
      html: {minLength: 1, description: "The same message as HTML, for mail programs that show it"}
      <<: &envelope
        from: A sender that is verified in SendGrid, such as shop@example.com or Shop <shop@example.com>
        to: &recipients
          anyOf: [{type: string, minLength: 1}, {type: array, items: {type: string, minLength: 1}, minItems: 1, maxItems: 1000}]
          description: An address, or a list of them. The recipients see each other
        cc: {<<: *recipients, description: Addresses to copy}
        bcc: {<<: *recipients, description: Addresses to copy unseen}
        replyTo: {<<: *recipients, description: Where answers should go}
        attachments:
          type: array
          minItems: 1
          description: Files to attach. Each needs a filename, unless it is a stored file
          items:
            type: object
            properties:
              filename: {type: string, minLength: 1}
              contentType: {type: string, description: Such as application/pdf}
              file: {type: string, description: "A stored file's id, from an upload or a download"}
              base64: {type: string, description: "The file's bytes, in place of file"}
              text: {type: string, description: "A text file's content, in place of base64"}
              size: {type: integer}
              sha256: {type: string}
              type: {type: string, description: SendGrid's name for contentType}
              content: {type: string, description: SendGrid's name for base64}
            additionalProperties: false
    required: [from, to, subject, body]
    compute: &addresses {from: email_object, to: email_objects, cc: email_objects, bcc: email_objects, replyTo: email_objects, attachments: base64_files}
    method: POST
    url: /v3/mail/send
    json:
      personalizations: [{to: "{to}", cc: "{cc}", bcc: "{bcc}"}]
      subject: "{subject}"
      content: [{type: text/plain, value: "{body}"}, {type: text/html, value: "{html}"}]
      <<: &common {from: "{from}", reply_to_list: "{replyTo}", attachments: "{attachments}"}
    output: &receipt '{"messageId": headers[?"x-message-id"].orValue("")}'

  send_template:
    description: Send an email made from a dynamic template.
    inputs:
      templateId: {pattern: ^d-, description: "The template's id (d-…), from list_templates"}
      data: {type: object, description: The values that the template uses}
      <<: *envelope
    required: [from, to, templateId]
    compute: *addresses
    method: POST
    url: /v3/mail/send
    json:
      personalizations: [{to: "{to}", cc: "{cc}", bcc: "{bcc}", dynamic_template_data: "{data}"}]
      template_id: "{templateId}"
      <<: *common
    output: *receipt

  list_templates:
    description: List the dynamic templates with their ids and subjects.
    inputs:
      limit: &limit {type: integer, minimum: 1, maximum: 200, default: 50, description: The most to return in one page}
    url: /v3/templates
    query: {generations: dynamic, page_size: "{limit}", page_token: "{cursor}"}
    paging: {field: _metadata.next, parameters: [page_token]}

  list_bounces:
    description: List the addresses that bounced, with the reasons. SendGrid sends nothing more to them.
    keywords: [undelivered, failed]
    inputs:
      since: {type: integer, description: Only bounces from this Unix time on}
      limit: *limit
    url: /v3/suppression/bounces
    query: {start_time: "{since}", limit: "{limit}", offset: "{cursor}"}
    paging: {offset: items}

  get_stats:
    description: Count the emails that were sent, delivered, opened, clicked and bounced.
    keywords: [opens, clicks, delivered]
    inputs:
      startDate: {pattern: &date '^\d{4}-\d\d-\d\d$', description: "The first day, such as 2025-06-01"}
      endDate: {pattern: *date, description: The last day. The default is today}
      by: {enum: [day, week, month], description: How to group the counts}
    required: [startDate]
    url: /v3/stats
    query: {start_date: "{startDate}", end_date: "{endDate}", aggregated_by: "{by}"}

  find_contacts:
    description: Get marketing contacts by their email addresses. It fails with not_found if there are none.
    keywords: [subscriber]
    effect: read
    inputs:
      emails: {type: array, items: {type: string}, minItems: 1, maxItems: 100, description: The addresses}
    required: [emails]
    method: POST
    url: /v3/marketing/contacts/search/emails
    json: {emails: "{emails}"}

  save_contact:
    description: Add a marketing contact, or update the one with this address. SendGrid does it a little later.
    keywords: [subscribe, mailing list, add]
    inputs:
      email: Their email address
      firstName: Their first name
      lastName: Their last name
      listIds: {type: array, items: {type: string}, description: The ids of lists to add them to}
    required: [email]
    method: PUT
    url: /v3/marketing/contacts
    json: {list_ids: "{listIds}", contacts: [{email: "{email}", first_name: "{firstName}", last_name: "{lastName}"}]}
