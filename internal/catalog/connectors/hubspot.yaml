connector: hubspot
title: HubSpot
description: Find, create and update contacts, companies, deals, tickets and leads in HubSpot.
keywords: [crm, sales, marketing]
baseUrl: https://api.hubapi.com
auth:
  description: A service key, or a private app's access token (pat-)
oauth:
  authUrl: https://app.hubspot.com/oauth/authorize
  tokenUrl: https://api.hubapi.com/oauth/2026-03/token
  revokeUrl: https://api.hubapi.com/oauth/2026-03/token/revoke
  scopes: [oauth]
  # Only some plans have leads, and HubSpot refuses a sign-in that requires what the account lacks.
  authParams: {optional_scope: crm.objects.leads.write}
errors:
  code: [category, errorType]
  message: [message]
test:
  url: /account-info/2026-03/details
  account: portalId

actions:
  search_records:
    description: Search or list contacts, companies, deals or tickets. A change takes a few seconds to be found.
    keywords: [find customer, look up, open deals]
    effect: read
    scopes: &readAll [crm.objects.contacts.read, crm.objects.companies.read, crm.objects.deals.read, tickets]
    inputs:
      object: &object {enum: [contacts, companies, deals, tickets], description: The kind of record}
      query: {maxLength: 3000, description: "Words to find in names, email addresses, domains and phone numbers"}
      filters:
        type: array
        minItems: 1
        maxItems: 6
        description: Conditions that must all hold
        items:
          type: object
          properties:
            propertyName: {type: string}
            operator: {type: string, enum: [EQ, NEQ, LT, LTE, GT, GTE, HAS_PROPERTY, NOT_HAS_PROPERTY, CONTAINS_TOKEN]}
            value: {type: string}
          required: [propertyName, operator]
          additionalProperties: false
      properties: &wanted {type: array, items: {type: string}, minItems: 1, description: "The properties to return, from list_properties. The default is the main ones"}
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 20, description: The most to return in one page}
    required: [object]
    method: POST
    url: /crm/objects/2026-03/{object}/search
    json: {query: "{query}", filterGroups: [{filters: "{filters}"}], properties: "{properties}", limit: "{limit}", after: "{cursor}"}
    paging: &paging {field: paging.next.after}

  get_record:
    description: Get one contact, company, deal or ticket by its id.
    keywords: [ticket status, deal stage]
    scopes: *readAll
    inputs:
      object: *object
      id: &id {pattern: &digits '^\d+$', description: "The record's id, as a string"}
      properties: *wanted
    required: [object, id]
    url: /crm/objects/2026-03/{object}/{id}
    query: {properties: "{properties}"}
    styles: {properties: comma}

  find_contact:
    description: Get the contact who has an email address. It fails with not_found if there is none.
    keywords: [look up customer, by email]
    scopes: [crm.objects.contacts.read]
    inputs:
      email: &email {minLength: 1, description: Their email address}
      properties: *wanted
    required: [email]
    url: /crm/objects/2026-03/contacts/{email}
    query: {idProperty: email, properties: "{properties}"}
    styles: {properties: comma}

  list_associations:
    description: List the ids of the records that one is linked to, such as a contact's deals or tickets.
    keywords: [related, linked]
    scopes: *readAll
    inputs:
      object: *object
      id: *id
      toObject: {enum: [contacts, companies, deals, tickets], description: The kind of linked record}
      limit: *limit
    required: [object, id, toObject]
    url: /crm/objects/2026-03/{object}/{id}/associations/{toObject}
    query: &page {limit: "{limit}", after: "{cursor}"}
    paging: *paging

  list_pipelines:
    description: List the pipelines of deals or tickets, with the ids of their stages.
    keywords: [stages, statuses, funnel]
    scopes: [crm.objects.deals.read, tickets]
    inputs:
      object: {enum: [deals, tickets], description: The kind of record}
    required: [object]
    url: /crm/pipelines/2026-03/{object}

  list_properties:
    description: List the properties that a kind of record has, with their types and choices.
    keywords: [fields, schema]
    scopes: *readAll
    inputs: {object: *object}
    required: [object]
    url: /crm/properties/2026-03/{object}
    output: |
      {"results": body.results.filter(p, !p.?hidden.orValue(false)).map(p, p.pick(["name", "label", "type"])
        .merge({?"choices": optional.ofNonZeroValue(p.options.map(o, o.value))}))}

  list_owners:
    description: List the people whom a record can be assigned to, with their ids.
    keywords: [users, sales reps, agents]
    scopes: [crm.objects.owners.read]
    inputs:
      email: Only the one with this email address
      limit: *limit
    url: /crm/owners/2026-03
    query: {email: "{email}", <<: *page}
    paging: *paging

  create_contact:
    description: Create a contact. It fails with CONFLICT, naming the id, if one has this email address.
    keywords: [new customer, person, sign up]
    scopes: [crm.objects.contacts.write]
    inputs:
      email: *email
      firstname: Their first name
      lastname: Their last name
      phone: Their phone number
      company: Their company's name
      jobtitle: Their job title
      <<: &common
        ownerId: {pattern: *digits, description: "Whom to assign it to, from list_owners"}
        properties: &values {type: object, additionalProperties: {type: string}, description: "Further values by property name, each as a string"}
    requiredAny: [email, firstname, lastname]
    method: POST
    url: /crm/objects/2026-03/contacts
    json:
      properties:
        email: "{email}"
        firstname: "{firstname}"
        lastname: "{lastname}"
        phone: "{phone}"
        company: "{company}"
        jobtitle: "{jobtitle}"
        <<: &commonBody {hubspot_owner_id: "{ownerId}", "...": "{properties}"}
      associations: []

  create_company:
    description: Create a company.
    keywords: [account, organisation, business]
    scopes: [crm.objects.companies.write]
    inputs:
      name: {minLength: 1, description: Its name}
      domain: Its domain, such as acme.example
      <<: *common
    required: [name]
    method: POST
    url: /crm/objects/2026-03/companies
    json: {properties: {name: "{name}", domain: "{domain}", <<: *commonBody}, associations: []}

  # The numbers below are HubSpot's own ids for each kind of link.
  create_deal:
    description: Create a deal, linked to a contact and a company if they are given.
    keywords: [opportunity, sale]
    scopes: [crm.objects.deals.write]
    inputs:
      dealname: {minLength: 1, description: Its name}
      dealstage: "A stage's id, from list_pipelines"
      pipeline: The pipeline's id, if it is not the default one
      amount: {pattern: '^\d+(\.\d+)?$', description: 'Its value as a string, such as "1500.00"'}
      contactId: &contact {pattern: *digits, description: The id of the contact}
      companyId: {pattern: *digits, description: The id of the company}
      <<: *common
    required: [dealname, dealstage]
    method: POST
    url: /crm/objects/2026-03/0-3
    json:
      properties: {dealname: "{dealname}", dealstage: "{dealstage}", pipeline: "{pipeline}", amount: "{amount}", <<: *commonBody}
      associations:
        - {to: {id: "{contactId}"}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 3}]}
        - {to: {id: "{companyId}"}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 5}]}

  create_ticket:
    description: Open a support ticket, linked to a contact if one is given.
    keywords: [case, complaint, problem]
    scopes: [tickets]
    inputs:
      subject: {minLength: 1, description: One line that says what is wrong}
      ticketDescription: The details
      priority: {enum: [LOW, MEDIUM, HIGH, URGENT], description: How urgent it is}
      pipeline: {default: "0", description: "The pipeline's id, from list_pipelines"}
      stage: {default: "1", description: "The id of a stage of that pipeline. 1 is New in the default one"}
      contactId: *contact
      <<: *common
    required: [subject]
    method: POST
    url: /crm/objects/2026-03/tickets
    json:
      properties:
        subject: "{subject}"
        content: "{ticketDescription}"
        hs_ticket_priority: "{priority}"
        hs_pipeline: "{pipeline}"
        hs_pipeline_stage: "{stage}"
        <<: *commonBody
      associations:
        - {to: {id: "{contactId}"}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 16}]}

  create_lead:
    description: Create a lead for a contact who exists; use create_contact first for a new one. Only Sales Hub Professional and above have leads.
    keywords: [prospect, potential customer]
    scopes: [crm.objects.contacts.read]
    inputs:
      name: {minLength: 1, description: The lead's name}
      contactId: *contact
      email: {minLength: 1, description: "The contact's email address, in place of contactId"}
      <<: *common
    required: [name]
    requiredAny: [contactId, email]
    lookups:
      contact: {url: "/crm/objects/2026-03/contacts/{email}", query: {idProperty: email}}
    compute:
      contact: |
        !has(input.email) ? input.contactId
          : input.?contactId.orValue(lookups.contact.id) == lookups.contact.id ? lookups.contact.id
          : refuse("email", "belongs to another contact than contactId; give one of them")
    method: POST
    url: /crm/objects/2026-03/leads
    json:
      properties: {hs_lead_name: "{name}", <<: *commonBody}
      associations:
        - {to: {id: "{contact}"}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 578}]}

  update_record:
    description: Change the given properties of a contact, company, deal or ticket. An empty string clears one.
    keywords: [move deal stage, close ticket, change phone]
    scopes: &writeAll [crm.objects.contacts.write, crm.objects.companies.write, crm.objects.deals.write, tickets]
    inputs:
      object: *object
      id: *id
      properties: {<<: *values, minProperties: 1, description: 'Values by property name, such as {"dealstage": "closedwon"}'}
    required: [object, id, properties]
    method: PATCH
    url: /crm/objects/2026-03/{object}/{id}
    json: {properties: "{properties}"}

  add_note:
    description: Add a note to the timeline of a contact, company, deal or ticket.
    keywords: [comment, log a conversation]
    scopes: [crm.objects.contacts.write]
    inputs:
      object: *object
      id: *id
      text: {minLength: 1, maxLength: 65536, description: "The note, as plain text"}
    required: [object, id, text]
    compute:
      # HubSpot shows a note as HTML.
      text: quote.xml(input.text).replace("\n", "<br>")
      link: '{"contacts": 202, "companies": 190, "deals": 214, "tickets": 228}[input.object]'
      time: now
    method: POST
    url: /crm/objects/2026-03/notes
    json:
      properties: {hs_note_body: "{text}", hs_timestamp: "{time}"}
      associations:
        - {to: {id: "{id}"}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: "{link}"}]}

  associate_records:
    description: Link two records, such as a contact and their company.
    keywords: [attach, connect, relate]
    scopes: *writeAll
    inputs:
      object: *object
      id: *id
      toObject: {enum: [contacts, companies, deals, tickets], description: The kind of the other record}
      toId: {pattern: *digits, description: The other record's id}
    required: [object, id, toObject, toId]
    method: PUT
    url: /crm/objects/2026-03/{object}/{id}/associations/default/{toObject}/{toId}
    errors: # it answers as a batch does, with a good status
      - when: size(body.errors) > 0
        code: body.errors[0].category
        message: body.errors[0].message
