connector: jira
title: Jira
description: Search, create, comment on and move issues in Jira Cloud.
keywords: [tickets, issues, atlassian]
baseUrl: https://{site}.atlassian.net
settings:
  site: {description: The name in front of .atlassian.net. With OAuth or a token that has scopes set baseUrl to https://api.atlassian.com/ex/jira/CLOUD_ID instead}
auth:
  description: An API token, with the account's email address as username
oauth:
  dialect: atlassian
  authUrl: https://auth.atlassian.com/authorize
  tokenUrl: https://auth.atlassian.com/oauth/token
  scopes: [offline_access, "read:jira-user"]
  authParams: {audience: api.atlassian.com, prompt: consent}
errors:
  message: [errorMessages, errors, message]
  explain:
    unauthorized: Jira does not accept the credentials. Replace them, or connect again. A token that has scopes works only with the baseUrl https://api.atlassian.com/ex/jira/CLOUD_ID.
  # With an expired token, a search succeeds and finds nothing.
  signedOut: {X-Seraph-LoginReason: AUTHENTICATED_FAILED}
test:
  url: /rest/api/3/myself
  account: displayName

actions:
  search_issues:
    description: Find issues with JQL.
    keywords: [jql, list, sprint, assigned, open bugs]
    scopes: &read ["read:jira-work"]
    inputs:
      jql: It needs at least one condition, as in project = SHOP AND statusCategory != Done ORDER BY updated DESC
      fields: {type: array, items: {type: string}, minItems: 1, default: [summary, status, assignee, priority, issuetype, updated], description: The fields to return for each issue}
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 25, description: The most to return in one page}
    required: [jql]
    url: /rest/api/3/search/jql
    query: {jql: "{jql}", fields: "{fields}", maxResults: "{limit}", nextPageToken: "{cursor}"}
    styles: {fields: comma}
    paging: {field: nextPageToken}
    output: jira_text

  get_issue:
    description: Get one issue, with its description as plain text.
    keywords: [details, status]
    scopes: *read
    inputs:
      issue: &issue The issue's key, such as SHOP-42
      fields:
        type: array
        items: {type: string}
        minItems: 1
        default: [summary, description, status, assignee, reporter, priority, issuetype, labels, parent, subtasks, issuelinks, duedate, created, updated]
        description: The fields to return, or *all
    required: [issue]
    url: /rest/api/3/issue/{issue}
    query: {fields: "{fields}"}
    styles: {fields: comma}
    output: jira_text

  create_issue:
    description: Create an issue. Returns its key.
    keywords: [bug, story, task]
    scopes: &write ["write:jira-work"]
    inputs:
      project: The project's key, such as SHOP
      issueType: {default: Task, description: "Such as Task, Bug or Story. get_project lists them"}
      parent: The key of its epic, or of the issue that it is a subtask of
      assignee: The assignee's accountId, from search_users
      <<: &details
        summary: {minLength: 1, maxLength: 255, description: The title}
        description: {maxLength: &longestText 32767, description: "The description, as plain text"}
        priority: Such as High
        labels: {type: array, items: {type: string, pattern: '^\S+$'}, description: "All its labels, which cannot hold spaces"}
        dueDate: {pattern: '^\d{4}-\d\d-\d\d$', description: Such as 2025-06-30}
        fields: {type: object, description: 'Further fields in Jira''s own form, such as {"customfield_10016": 3}'}
    required: [project, summary]
    compute: {description: jira_document}
    method: POST
    url: /rest/api/3/issue
    json:
      fields:
        project: {key: "{project}"}
        issuetype: {name: "{issueType}"}
        parent: {key: "{parent}"}
        assignee: {accountId: "{assignee}"}
        <<: &fields
          summary: "{summary}"
          description: "{description}"
          priority: {name: "{priority}"}
          labels: "{labels}"
          duedate: "{dueDate}"
          "...": "{fields}"

  update_issue:
    description: Change the given fields of an issue. Use transition_issue for its status and assign_issue for its assignee.
    keywords: [priority, summary, labels, fields]
    scopes: *write
    inputs: {issue: *issue, <<: *details}
    required: [issue]
    requiredAny: [summary, description, priority, labels, dueDate, fields]
    compute: {description: jira_document}
    method: PUT
    url: /rest/api/3/issue/{issue}
    json: {fields: *fields}

  assign_issue:
    description: Assign an issue to someone, or to nobody.
    keywords: [assignee, unassign]
    scopes: *write
    inputs:
      issue: *issue
      accountId: {type: [string, "null"], description: "From search_users, or null to unassign"}
    required: [issue, accountId]
    method: PUT
    url: /rest/api/3/issue/{issue}/assignee
    json: {accountId: "{accountId}"}

  list_transitions:
    description: List the changes of status that an issue allows now, with their ids.
    keywords: [possible statuses, workflow]
    scopes: *read
    inputs: {issue: *issue}
    required: [issue]
    url: /rest/api/3/issue/{issue}/transitions

  transition_issue:
    description: Change an issue's status.
    keywords: [move, status, done, in progress, close, reopen]
    scopes: *write
    inputs:
      issue: *issue
      transitionId: From list_transitions. It is not the id of the status
      resolution: Such as Done, if the transition asks for one
    required: [issue, transitionId]
    method: POST
    url: /rest/api/3/issue/{issue}/transitions
    json: {transition: {id: "{transitionId}"}, fields: {resolution: {name: "{resolution}"}}}

  list_comments:
    description: Read an issue's comments as plain text, newest first.
    scopes: *read
    inputs: {issue: *issue, limit: *limit}
    required: [issue]
    url: /rest/api/3/issue/{issue}/comment
    query: {orderBy: -created, maxResults: "{limit}", startAt: "{cursor}"}
    paging: {offset: comments, total: total}
    output: jira_text

  add_comment:
    description: Comment on an issue.
    scopes: *write
    inputs:
      issue: *issue
      body: {minLength: 1, maxLength: *longestText, description: "The comment, as plain text"}
    required: [issue, body]
    compute: {body: jira_document}
    method: POST
    url: /rest/api/3/issue/{issue}/comment
    json: {body: "{body}"}
    output: jira_text

  add_worklog:
    description: Log time spent on an issue.
    keywords: [log time, hours spent]
    scopes: *write
    inputs:
      issue: *issue
      timeSpent: Such as 45m, 3h or 1d 2h
      comment: {maxLength: *longestText, description: "What was done, as plain text"}
    required: [issue, timeSpent]
    compute: {comment: jira_document}
    method: POST
    url: /rest/api/3/issue/{issue}/worklog
    json: {timeSpent: "{timeSpent}", comment: "{comment}"}
    output: jira_text

  list_projects:
    description: List or search the projects, with their keys.
    scopes: *read
    inputs:
      query: Part of a project's name or key
      limit: *limit
    url: /rest/api/3/project/search
    query: {query: "{query}", maxResults: "{limit}", startAt: "{cursor}"}
    paging: {offset: values, total: total}

  get_project:
    description: Get one project with its issue types, components and versions.
    keywords: [issue types, components]
    scopes: *read
    inputs:
      project: The project's key, such as SHOP
    required: [project]
    url: /rest/api/3/project/{project}

  search_users:
    description: Find people, and so their accountId, by name or email address.
    keywords: [account id]
    scopes: ["read:jira-user"]
    inputs:
      query: The start of a name or an email address
      limit: *limit
    required: [query]
    url: /rest/api/3/user/search
    query: {query: "{query}", maxResults: "{limit}", startAt: "{cursor}"}
    paging: {offset: items}
