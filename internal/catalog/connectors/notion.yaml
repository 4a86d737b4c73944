connector: notion
title: Notion
description: Search, read and write the Notion pages and databases that are shared with the integration.
keywords: [wiki, notes, pages]
baseUrl: https://api.notion.com
auth:
  description: An integration's secret (ntn_)
headers: {Notion-Version: "2025-09-03"}
oauth:
  dialect: notion
  authUrl: https://api.notion.com/v1/oauth/authorize
  tokenUrl: https://api.notion.com/v1/oauth/token
  revokeUrl: https://api.notion.com/v1/oauth/revoke
  authParams: {owner: user}
  basicAuth: true
errors:
  code: [code]
  message: [message]
test:
  url: /v1/users/me
  account: "{name} in {bot.workspace_name}"

actions:
  search:
    description: Find pages and data sources (the tables of databases) by title. Only those shared with the integration are found.
    keywords: [find page, by title]
    effect: read
    inputs:
      query: Words of the title. Leave it out to list everything
      kind: {enum: [page, data_source], description: Find only this kind}
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 25, description: The most to return in one page}
    method: POST
    url: /v1/search
    json: {query: "{query}", filter: {property: object, value: "{kind}"}, page_size: "{limit}", start_cursor: "{cursor}"}
    paging: &paging {field: next_cursor}

  get_page:
    description: Get a page's properties. Use read_page for its content.
    keywords: [properties]
    inputs:
      page_id: &page The page's id, the 32 characters at the end of its URL
    required: [page_id]
    url: /v1/pages/{page_id}

  read_page:
    description: Read a page's content as Markdown.
    keywords: [content, text]
    inputs: {page_id: *page}
    required: [page_id]
    url: /v1/pages/{page_id}/markdown
    headers: {Notion-Version: "2026-03-11"}

  list_blocks:
    description: List the blocks of a page, or those inside a block, with their ids.
    keywords: [children]
    inputs:
      block_id: &block The id of a page or block
      limit: *limit
    required: [block_id]
    url: /v1/blocks/{block_id}/children
    query: &pageQuery {page_size: "{limit}", start_cursor: "{cursor}"}
    paging: *paging

  create_page:
    description: Create a page inside another page. Use create_row for a page in a database.
    keywords: [note, document]
    inputs:
      parent_id: The id of the page to put it in
      title: {minLength: 1, maxLength: 2000, description: The title}
      text: &text {maxLength: 400000, description: "The content as plain text, with a blank line between paragraphs"}
    required: [parent_id, title]
    compute: &paragraphs
      # Notion takes 100 blocks a request, and 2,000 UTF-16 units a piece of text.
      text: |
        size(paragraphs(input.text)) > 100
          ? refuse("has more than the 100 paragraphs that Notion takes at once; add the rest with append_text")
          : paragraphs(input.text).map(p, {"type": "paragraph", "paragraph": {
              "rich_text": chunks(p, 1000).map(piece, {"type": "text", "text": {"content": piece}})}})
    method: POST
    url: /v1/pages
    json:
      parent: {page_id: "{parent_id}"}
      properties: {title: {title: [{text: {content: "{title}"}}]}}
      children: "{text}"

  append_text:
    description: Add paragraphs of plain text to the end of a page or block.
    keywords: [add paragraph, write]
    inputs: {block_id: *block, text: *text}
    required: [block_id, text]
    compute: *paragraphs
    method: PATCH
    url: /v1/blocks/{block_id}/children
    json: {children: "{text}"}

  append_blocks:
    description: Add headings, lists, to-dos or any other blocks to the end of a page or block.
    inputs:
      block_id: *block
      children:
        type: array
        items: {type: object}
        minItems: 1
        maxItems: 100
        description: 'Notion blocks, such as {"type": "bulleted_list_item", "bulleted_list_item": {"rich_text": [{"text": {"content": "Milk"}}]}}'
    required: [block_id, children]
    method: PATCH
    url: /v1/blocks/{block_id}/children
    json: {children: "{children}"}

  update_page:
    description: Change the given properties of a page or database row, or move it into or out of the trash.
    keywords: [properties, rename, archive, edit row]
    inputs:
      page_id: *page
      properties: &properties
        type: object
        description: 'Values by property name, such as {"Name": {"title": [{"text": {"content": "Plan"}}]}, "Status": {"status": {"name": "Done"}}}'
      in_trash: {type: boolean, description: "True moves it to the trash, false restores it"}
    required: [page_id]
    requiredAny: [properties, in_trash]
    method: PATCH
    url: /v1/pages/{page_id}
    json: {properties: "{properties}", in_trash: "{in_trash}"}

  get_database:
    description: Get a database's title and the ids of its data sources, which hold its rows.
    inputs:
      database_id: The database's id, from its URL
    required: [database_id]
    url: /v1/databases/{database_id}

  get_data_source:
    description: Get the names, types and options of a data source's properties.
    keywords: [database schema, columns]
    inputs:
      data_source_id: &source The data source's id, from search or get_database
    required: [data_source_id]
    url: /v1/data_sources/{data_source_id}

  query_data_source:
    description: List the rows of a database's data source, filtered and sorted.
    keywords: [database rows, entries, filter]
    effect: read
    inputs:
      data_source_id: *source
      filter: {type: object, description: 'Such as {"property": "Status", "status": {"equals": "Done"}}, or {"and": [...]}'}
      sorts: {type: array, items: {type: object}, description: 'Such as [{"property": "Due", "direction": "ascending"}]'}
      limit: *limit
    required: [data_source_id]
    method: POST
    url: /v1/data_sources/{data_source_id}/query
    json: {filter: "{filter}", sorts: "{sorts}", page_size: "{limit}", start_cursor: "{cursor}"}
    paging: *paging

  create_row:
    description: Add a row to a database's data source. get_data_source names its properties.
    keywords: [database entry, item]
    inputs: {data_source_id: *source, properties: *properties, text: *text}
    required: [data_source_id, properties]
    compute: *paragraphs
    method: POST
    url: /v1/pages
    json: {parent: {type: data_source_id, data_source_id: "{data_source_id}"}, properties: "{properties}", children: "{text}"}

  list_comments:
    description: Read the open comments on a page or block.
    inputs: {block_id: *block, limit: *limit}
    required: [block_id]
    url: /v1/comments
    query: {block_id: "{block_id}", <<: *pageQuery}
    paging: *paging

  add_comment:
    description: Comment on a page.
    inputs:
      page_id: *page
      text: {minLength: 1, maxLength: 2000, description: "The comment, as plain text"}
    required: [page_id, text]
    method: POST
    url: /v1/comments
    json: {parent: {page_id: "{page_id}"}, rich_text: [{text: {content: "{text}"}}]}

  list_users:
    description: List the workspace's people and bots with their ids.
    inputs: {limit: *limit}
    url: /v1/users
    query: *pageQuery
    paging: *paging
