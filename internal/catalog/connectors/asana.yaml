connector: asana
title: Asana
description: Find, create, update and comment on tasks in Asana.
keywords: [tasks, projects, todo]
baseUrl: https://app.asana.com/api/1.0
auth:
  description: A personal access token
oauth:
  dialect: asana
  authUrl: https://app.asana.com/-/oauth_authorize
  tokenUrl: https://app.asana.com/-/oauth_token
  revokeUrl: https://app.asana.com/-/oauth_revoke
  # Asana has no narrower scope that covers sections. It grants this one only to an app with "Full permissions".
  scopes: [default]
errors:
  code: [errors.0.error]
  message: [errors.#.message]
test:
  url: /users/me
  account: data.email

actions:
  list_workspaces:
    description: List the account's workspaces with their ids, which Asana calls gids.
    keywords: [organizations]
    inputs:
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 50, description: The most to return in one page}
    url: /workspaces
    query: &page {limit: "{limit}", offset: "{cursor}"}
    paging: &paging {field: next_page.offset}

  search:
    description: Find tasks, projects, people or tags by name. It returns the best matches, not all of them.
    keywords: [find task, by name]
    inputs:
      workspace: &workspace The workspace's gid, from list_workspaces
      kind: {enum: [task, project, user, tag], default: task, description: What to look for}
      query: Part of the name
      limit: *limit
    required: [workspace, query]
    url: /workspaces/{workspace}/typeahead
    query: {resource_type: "{kind}", query: "{query}", count: "{limit}"}

  list_projects:
    description: List a workspace's projects that are not archived.
    keywords: [boards]
    inputs: {workspace: *workspace, limit: *limit}
    required: [workspace]
    url: /workspaces/{workspace}/projects
    query: {archived: false, <<: *page}
    paging: *paging

  list_sections:
    description: List a project's sections, which are the columns of its board.
    keywords: [columns, board]
    inputs:
      project: &project The project's gid
      limit: *limit
    required: [project]
    url: /projects/{project}/sections
    query: *page
    paging: *paging

  list_project_tasks:
    description: List a project's tasks.
    keywords: [tasks in project, backlog]
    inputs:
      project: *project
      completed_since: &since {default: now, description: "now lists only open tasks. A time such as 2025-06-01T00:00:00Z adds those completed since"}
      limit: *limit
    required: [project]
    compute: &seconds {completed_since: withSeconds(input.completed_since)}
    url: /projects/{project}/tasks
    query: &taskList {completed_since: "{completed_since}", opt_fields: "name,completed,due_on,assignee.name,permalink_url", <<: *page}
    paging: *paging

  list_assigned_tasks:
    description: List the tasks that are assigned to someone.
    keywords: [my tasks, todo list, workload, working on]
    inputs:
      workspace: *workspace
      assignee: {default: me, description: "me, an email address or a user's gid"}
      completed_since: *since
      limit: *limit
    required: [workspace]
    compute: *seconds
    url: /tasks
    query: {workspace: "{workspace}", assignee: "{assignee}", <<: *taskList}
    paging: *paging

  get_task:
    description: Get one task with its notes, projects and custom fields.
    keywords: [details, due date]
    inputs:
      task: &task The task's gid
    required: [task]
    url: /tasks/{task}

  create_task:
    description: Create a task in a project or a workspace, or as a subtask.
    keywords: [todo, reminder, subtask]
    inputs:
      project: The gid of the project to put it in
      workspace: The workspace's gid, if there is no project or parent
      parent: The gid of the task that it is a subtask of
      <<: &details
        name: {minLength: 1, description: The title}
        notes: The description, as plain text
        # A word clears a field. Models send null for what they mean to leave alone.
        assignee: {minLength: 1, description: "me, an email address or a user's gid; none for nobody"}
        due_on: {pattern: '^(\d{4}-\d\d-\d\d|none)$', description: "A date such as 2025-06-30, or none"}
        custom_fields: {type: object, description: "Values by the field's gid: text, a number, or an option's gid"}
    required: [name]
    requiredAny: [project, workspace, parent]
    compute: &cleared
      assignee: 'input.assignee == "none" ? null : input.assignee'
      due_on: 'input.due_on == "none" ? null : input.due_on'
    method: POST
    url: /tasks
    json:
      data:
        projects: ["{project}"]
        workspace: "{workspace}"
        parent: "{parent}"
        <<: &fields {name: "{name}", notes: "{notes}", assignee: "{assignee}", due_on: "{due_on}", custom_fields: "{custom_fields}"}

  update_task:
    description: Change the given fields of a task, or complete it.
    keywords: [mark complete, done, due date, assign, rename]
    inputs:
      task: *task
      completed: {type: boolean, description: "True completes it, false opens it again"}
      <<: *details
    required: [task]
    requiredAny: [completed, name, notes, assignee, due_on, custom_fields]
    compute: *cleared
    method: PUT
    url: /tasks/{task}
    json: {data: {completed: "{completed}", <<: *fields}}

  move_task:
    description: Move a task to the top of a section.
    keywords: [section, column]
    inputs:
      task: *task
      section: The section's gid, from list_sections
    required: [task, section]
    method: POST
    url: /sections/{section}/addTask
    json: {data: {task: "{task}"}}

  delete_task:
    description: Delete a task. Asana keeps it in the trash for 30 days.
    inputs: {task: *task}
    required: [task]
    method: DELETE
    url: /tasks/{task}

  list_subtasks:
    description: List a task's subtasks.
    keywords: [children, checklist]
    inputs: &ofTask {task: *task, limit: *limit}
    required: [task]
    url: /tasks/{task}/subtasks
    query: {opt_fields: "name,completed,due_on,assignee.name", <<: *page}
    paging: *paging

  list_comments:
    description: Read a task's comments and the record of its changes, oldest first.
    keywords: [discussion, activity, stories]
    inputs: *ofTask
    required: [task]
    url: /tasks/{task}/stories
    query: *page
    paging: *paging

  add_comment:
    description: Comment on a task.
    inputs:
      task: *task
      text: {minLength: 1, description: "The comment, as plain text"}
    required: [task, text]
    method: POST
    url: /tasks/{task}/stories
    json: {data: {text: "{text}"}}
