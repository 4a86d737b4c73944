connector: pagerduty
title: PagerDuty
description: See who is on call, and open, acknowledge and resolve incidents.
keywords: [on call, outage, alerts, paging]
baseUrl: https://api.pagerduty.com
settings:
  email: {description: The address of the PagerDuty user whom changes are put down to. An account's key or an app's token needs it to write}
auth:
  description: A REST API key, of a user or of the account. An integration key does not work
  header: Authorization
  prefix: "Token token="
oauth:
  authUrl: https://identity.pagerduty.com/oauth/authorize
  tokenUrl: https://identity.pagerduty.com/oauth/token
  scopes: [abilities.read]
headers: {Accept: application/vnd.pagerduty+json;version=2, Content-Type: application/json, From: "{email}"}
errors:
  message: [error.message, error.errors]
# An account's key belongs to no user, so it cannot ask for /users/me.
test:
  url: /abilities

actions:
  list_incidents:
    description: List incidents, newest first. By default those that are still open, however old.
    keywords: [what is down, active alerts, ongoing, past outages]
    scopes: &read [incidents.read]
    inputs:
      status: {enum: [open, triggered, acknowledged, resolved, all], default: open, description: Open means triggered or acknowledged}
      serviceId: &service {minLength: 1, description: "A service's id, from list_services"}
      userId: Only those that are assigned to this person now, from search_users
      urgency: &urgency {enum: [high, low], description: How urgent it is}
      since: {pattern: &instant '^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$', description: "Only those created from this time on, such as 2025-06-01T00:00:00Z"}
      until: {pattern: *instant, description: "Only those created before this time, at most six months later. The default is a month after since"}
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 25, description: The most to return in one page}
    compute:
      status: |
        input.status == "open" ? ["triggered", "acknowledged"] : input.status == "all" ? ["triggered", "acknowledged", "resolved"] : [input.status]
      # Left alone, PagerDuty looks only at the last month.
      range: 'has(input.since) || has(input.until) ? optional.none() : optional.of("all")'
      <<: &span {since: withSeconds(input.since), until: withSeconds(input.until)}
    url: /incidents
    query:
      "statuses[]": "{status}"
      "service_ids[]": "{serviceId}"
      "user_ids[]": "{userId}"
      "urgencies[]": "{urgency}"
      date_range: "{range}"
      since: "{since}"
      until: "{until}"
      sort_by: created_at:desc
      <<: &page {limit: "{limit}", offset: "{cursor}"}
    paging: {offset: incidents, while: more}
    output: |
      {"incidents": body.incidents.map(i, i.pick(["id", "incident_number", "title", "status", "urgency", "created_at", "html_url"]).merge({
        ?"service": i.?service.?summary, "assignees": i.?assignments.orValue([]).map(a, a.assignee.summary)}))}

  get_incident:
    description: Get one incident with its service, priority and the people on it.
    keywords: [outage details, status]
    scopes: *read
    inputs: &incidentOnly
      incidentId: &incident {minLength: 1, description: "The incident's id, from list_incidents"}
    required: [incidentId]
    url: /incidents/{incidentId}
    output: &shown body.incident

  list_alerts:
    description: List the alerts of an incident, with what the monitoring sent.
    keywords: [cause, trigger details, payload]
    scopes: *read
    inputs: &paged {incidentId: *incident, limit: *limit}
    required: [incidentId]
    url: /incidents/{incidentId}/alerts
    query: *page
    paging: {offset: alerts, while: more}

  list_timeline:
    description: List what happened in an incident, such as who was paged and who answered.
    keywords: [log entries, history, postmortem]
    scopes: *read
    inputs: *paged
    required: [incidentId]
    url: /incidents/{incidentId}/log_entries
    query: *page
    paging: {offset: log_entries, while: more}
    output: '{"entries": body.log_entries.map(e, e.pick(["id", "type", "summary", "created_at"]))}'

  list_notes:
    description: List an incident's notes.
    keywords: [comments, updates]
    scopes: *read
    inputs: *incidentOnly
    required: [incidentId]
    url: /incidents/{incidentId}/notes

  create_incident:
    description: Open an incident, which pages whoever is on call for its service.
    keywords: [trigger, raise an alert, wake someone, report an outage]
    scopes: &write [incidents.write]
    inputs:
      serviceId: *service
      title: {minLength: 1, description: One line that says what is wrong}
      details: What the responder should know
      urgency: *urgency
      incidentKey: A name for the problem. PagerDuty refuses a second open incident with the same one
    required: [serviceId, title]
    compute:
      details: '{"type": "incident_body", "details": input.details}'
    method: POST
    url: /incidents
    json:
      incident:
        type: incident
        title: "{title}"
        service: {id: "{serviceId}", type: service_reference}
        urgency: "{urgency}"
        incident_key: "{incidentKey}"
        body: "{details}"
    output: *shown

  acknowledge_incident:
    description: Say that someone is working on an incident, which stops it from escalating.
    keywords: [ack, take it, on it]
    scopes: *write
    inputs: *incidentOnly
    required: [incidentId]
    method: PUT
    url: /incidents/{incidentId}
    json: {incident: {type: incident_reference, status: acknowledged}}
    output: *shown

  resolve_incident:
    description: Mark an incident as resolved.
    keywords: [close, fixed, all clear]
    scopes: *write
    inputs: {incidentId: *incident, resolution: A note on how it was resolved}
    required: [incidentId]
    compute:
      # A template would leave out the whole incident when no resolution is given.
      change: '{"type": "incident_reference", "status": "resolved", ?"resolution": input.?resolution}'
    method: PUT
    url: /incidents/{incidentId}
    json: {incident: "{change}"}
    output: *shown

  update_incident:
    description: Change an incident's title or urgency, escalate it, or hand it to other people.
    keywords: [reassign, page the next level, rename]
    scopes: *write
    inputs:
      incidentId: *incident
      title: The new title
      urgency: *urgency
      escalationLevel: {type: integer, minimum: 1, description: The level of its escalation policy to page}
      assigneeIds: {type: array, items: {type: string}, minItems: 1, description: "Everyone it is to be assigned to, from search_users. They replace those who are on it"}
    required: [incidentId]
    requiredAny: [title, urgency, escalationLevel, assigneeIds]
    compute:
      assigneeIds: 'input.assigneeIds.map(id, {"assignee": {"id": id, "type": "user_reference"}})'
    method: PUT
    url: /incidents/{incidentId}
    json: {incident: {type: incident_reference, title: "{title}", urgency: "{urgency}", escalation_level: "{escalationLevel}", assignments: "{assigneeIds}"}}
    output: *shown

  snooze_incident:
    description: Keep an acknowledged incident quiet for a while. It then triggers again.
    keywords: [silence, mute, postpone]
    scopes: *write
    inputs:
      incidentId: *incident
      seconds: {type: integer, minimum: 1, maximum: 604800, description: For how long}
    required: [incidentId, seconds]
    method: POST
    url: /incidents/{incidentId}/snooze
    json: {duration: "{seconds}"}
    output: *shown

  add_note:
    description: Add a note to an incident.
    keywords: [comment, post an update, findings]
    scopes: *write
    inputs: {incidentId: *incident, text: {minLength: 1, description: The note}}
    required: [incidentId, text]
    method: POST
    url: /incidents/{incidentId}/notes
    json: {note: {content: "{text}"}}

  list_on_calls:
    description: List who is on call, now or in a span of time, at each level of each escalation policy.
    keywords: [who is on duty, rota, shift, responder]
    scopes: [oncalls.read]
    inputs:
      scheduleId: &schedule {minLength: 1, description: "A schedule's id, from list_schedules"}
      escalationPolicyId: Only for this policy, from list_services
      userId: Only this person's shifts
      since: {pattern: *instant, description: "The start of the span, such as 2025-06-01T00:00:00Z. The default is now"}
      until: {pattern: *instant, description: "Its end, at most 90 days from now"}
      limit: *limit
    compute: *span
    url: /oncalls
    query: {"schedule_ids[]": "{scheduleId}", "escalation_policy_ids[]": "{escalationPolicyId}", "user_ids[]": "{userId}", since: "{since}", until: "{until}", <<: *page}
    paging: {offset: oncalls, while: more}

  list_schedules:
    description: List the on-call schedules.
    keywords: [rotations, rota, calendars]
    scopes: [schedules.read]
    inputs: &named {query: A part of the name, limit: *limit}
    url: /schedules
    query: &byName {query: "{query}", <<: *page}
    paging: {offset: schedules, while: more}
    output: '{"schedules": body.schedules.map(s, s.pick(["id", "name", "description", "time_zone", "html_url"]))}'

  create_override:
    description: Put a person on call in a schedule for a span of time, in place of whoever would be.
    keywords: [cover a shift, swap, take over on call]
    scopes: [schedules.write]
    inputs:
      scheduleId: *schedule
      userId: The person, from search_users
      since: {pattern: *instant, description: "The start, such as 2025-06-02T18:00:00+02:00"}
      until: {pattern: *instant, description: The end}
    required: [scheduleId, userId, since, until]
    compute: *span
    method: POST
    url: /schedules/{scheduleId}/overrides
    json: {overrides: [{start: "{since}", end: "{until}", user: {id: "{userId}", type: user_reference}}]}
    # Each override has a status of its own inside a reply of 201.
    errors:
      - when: status < 400 && body[0].status >= 400
        code: "'not_created'"
        message: body[0].errors.join("; ")

  list_services:
    description: List the services that incidents belong to, with their status and escalation policy.
    keywords: [systems, components, health]
    scopes: [services.read]
    inputs: *named
    url: /services
    query: *byName
    paging: {offset: services, while: more}
    output: '{"services": body.services.map(s, s.pick(["id", "name", "description", "status", "escalation_policy", "html_url"]))}'

  search_users:
    description: Find people by name or email address.
    keywords: [responders, engineers, members]
    scopes: [users.read]
    inputs: {query: A part of a name or address, limit: *limit}
    url: /users
    query: *byName
    paging: {offset: users, while: more}
    output: '{"users": body.users.map(u, u.pick(["id", "name", "email", "role", "time_zone"]))}'
