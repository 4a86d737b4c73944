connector: confluence
title: Confluence
description: Search, read, write and comment on pages in Confluence Cloud.
keywords: [wiki, documentation, knowledge base, atlassian]
baseUrl: https://{site}.atlassian.net
settings:
  site: {description: The name in front of .atlassian.net. With OAuth or a token that has scopes set baseUrl to https://api.atlassian.com/ex/confluence/CLOUD_ID instead}
auth:
  description: An API token, with the account's email address as username
oauth:
  dialect: atlassian
  authUrl: https://auth.atlassian.com/authorize
  tokenUrl: https://auth.atlassian.com/oauth/token
  scopes: [offline_access, &details "read:content-details:confluence"]
  authParams: {audience: api.atlassian.com, prompt: consent}
errors:
  code: [errors.0.code]
  message: [errors.#.title, errors.#.detail, message]
  explain:
    unauthorized: Confluence does not accept the credentials. Replace them, or connect again. A token that has scopes works only with the baseUrl https://api.atlassian.com/ex/confluence/CLOUD_ID.
  signedOut: {X-Seraph-LoginReason: AUTHENTICATED_FAILED}
test:
  url: /wiki/rest/api/user/current
  account: displayName
  # A site that is open to the public answers bad credentials as it would a stranger.
  needs: accountId

actions:
  search_pages:
    description: Find pages by words, or any content by a query in CQL.
    keywords: [look up, how to, runbook, article]
    scopes: [*details]
    inputs:
      query: {minLength: 1, description: Words to find in the title or text}
      space: {minLength: 1, description: "Only in the space with this key, such as ENG"}
      cql: {minLength: 1, description: 'A whole query in place of the two above, such as label = "policy" order by lastmodified desc'}
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 25, description: The most to return in one page}
    requiredAny: [query, space, cql]
    compute:
      search: |
        has(input.cql) && (has(input.query) || has(input.space)) ? refuse("cql", "is the whole query; leave out query and space") :
        input.?cql.orValue(["type = page",
          ?input.?query.optMap(v, "text ~ " + quote.double(v)),
          ?input.?space.optMap(v, "space = " + quote.double(v))].join(" AND "))
    url: /wiki/rest/api/search
    query: {cql: "{search}", excerpt: indexed, limit: "{limit}", cursor: "{cursor.cursor}", next: "{cursor.next}", start: "{cursor.start}"}
    paging: {field: _links.next, parameters: [cursor, next, start]}
    output: |
      {"results": body.results.map(r, r.pick(["title", "excerpt", "url", "lastModified"]).merge(
        r.?content.orValue({}).pick(["id", "type", "title"])))}

  list_spaces:
    description: List the spaces with their keys and ids.
    keywords: [areas, sections, team wikis]
    scopes: [&spaces "read:space:confluence"]
    inputs: {limit: *limit}
    url: /wiki/api/v2/spaces
    query: &page {limit: "{limit}", cursor: "{cursor}"}
    paging: &paging {field: _links.next, parameters: [cursor]}
    output: '{"spaces": body.results.map(s, s.pick(["id", "key", "name", "type", "status", "homepageId"]))}'

  list_children:
    description: List the pages and folders directly below a page. A space's top page is its homepageId.
    keywords: [subpages, page tree, browse]
    scopes: ["read:hierarchical-content:confluence"]
    inputs:
      pageId: &id {pattern: '^\d+$', description: "The page's id, from search_pages or its URL"}
      limit: *limit
    required: [pageId]
    url: /wiki/api/v2/pages/{pageId}/direct-children
    query: *page
    paging: *paging
    output: '{"children": body.results}'

  get_page:
    description: Read a page. Its body is in Confluence's storage format, which is XHTML with macros.
    keywords: [open, content, article text]
    scopes: [&read "read:page:confluence"]
    inputs: {pageId: *id}
    required: [pageId]
    url: /wiki/api/v2/pages/{pageId}
    query: &stored {body-format: storage}
    output: |
      body.pick(["id", "title", "status", "spaceId", "parentId"]).merge({
        "version": body.version.number, "body": body.body.storage.value, ?"path": body.?_links.?webui})

  create_page:
    description: Create and publish a page in a space.
    keywords: [write up, document, new article, meeting notes]
    scopes: [*spaces, &write "write:page:confluence"]
    inputs:
      space: {pattern: '^[^,]+$', description: "The space's key, such as ENG"}
      title: {minLength: 1, description: "The title, which no other page of the space may have"}
      <<: &content
        body: The content
        format: {enum: [text, storage], default: text, description: "What body is written in: plain text, or Confluence's XHTML as get_page gives it"}
      parentId: {pattern: '^\d+$', description: The page to put it below. The default is the space's top page}
    required: [space, title, body]
    lookups:
      spaces: {url: /wiki/api/v2/spaces, query: {keys: "{space}"}}
    compute:
      spaceId: 'size(lookups.spaces.results) > 0 ? lookups.spaces.results[0].id : refuse("space", "is the key of no space that this account can see")'
      body: &markup |
        input.format == "storage" ? input.body
          : paragraphs(input.body).map(p, "<p>" + quote.xml(p).replace("\n", "<br/>") + "</p>").join("")
    method: POST
    url: /wiki/api/v2/pages
    json: {spaceId: "{spaceId}", status: current, title: "{title}", parentId: "{parentId}", body: &body {representation: storage, value: "{body}"}}
    output: &saved 'body.pick(["id", "title", "status"]).merge({?"version": body.?version.?number, ?"path": body.?_links.?webui})'

  update_page:
    description: Change a page's title, or replace its whole body. What is not given stays. For a small edit use replace_in_page or append_to_page.
    keywords: [rewrite, rename, overwrite]
    scopes: &edit [*read, *write]
    inputs:
      pageId: *id
      title: {minLength: 1, description: The new title}
      <<: *content
      version: {type: integer, minimum: 1, description: The version from get_page. The call then fails if someone has changed the page since}
    required: [pageId]
    requiredAny: [title, body]
    # Confluence takes only a whole page, and refuses it unless it has the next version's number.
    lookups: &current
      page: {url: "/wiki/api/v2/pages/{pageId}", query: *stored}
    compute:
      <<: &kept
        status: lookups.page.status
        next: 'lookups.page.status == "draft" ? 1 : lookups.page.version.number + 1'
      body: *markup
      newTitle: input.?title.orValue(lookups.page.title)
      newBody: |
        has(input.version) && input.version != lookups.page.version.number
          ? refuse("version", "is no longer the page's; read it again")
          : has(input.body) ? computed.body : lookups.page.body.storage.value
    method: PUT
    url: /wiki/api/v2/pages/{pageId}
    json: &whole
      id: "{pageId}"
      status: "{status}"
      title: "{newTitle}"
      body: {representation: storage, value: "{newBody}"}
      version: {number: "{next}"}
    output: *saved

  append_to_page:
    description: Add content at the end of a page.
    keywords: [add a section, log an entry, extend]
    scopes: *edit
    inputs: {pageId: *id, <<: *content}
    required: [pageId, body]
    lookups: *current
    compute:
      <<: *kept
      body: *markup
      newTitle: lookups.page.title
      newBody: lookups.page.body.storage.value + computed.body
    method: PUT
    url: /wiki/api/v2/pages/{pageId}
    json: *whole
    output: *saved

  replace_in_page:
    description: Replace one passage of a page, and leave the rest as it is.
    keywords: [fix a typo, small edit, correct]
    scopes: *edit
    inputs:
      pageId: *id
      find: {minLength: 1, description: "The passage as get_page gives it, with any markup. It must occur once"}
      replace: "What to put in its place, in the same storage format"
    required: [pageId, find, replace]
    lookups: *current
    compute:
      <<: *kept
      newTitle: lookups.page.title
      newBody: |
        cel.bind(parts, lookups.page.body.storage.value.split(input.find), size(parts) == 2 ? parts.join(input.replace)
          : refuse("find", "must occur once in the page, and occurs " + string(size(parts) - 1) + " times"))
    method: PUT
    url: /wiki/api/v2/pages/{pageId}
    json: *whole
    output: *saved

  trash_page:
    description: Move a page to its space's trash.
    keywords: [delete, remove]
    scopes: ["delete:page:confluence"]
    inputs: {pageId: *id}
    required: [pageId]
    method: DELETE
    url: /wiki/api/v2/pages/{pageId}

  list_comments:
    description: List the comments at the foot of a page, without their replies.
    keywords: [feedback, discussion]
    scopes: ["read:comment:confluence"]
    inputs: {pageId: *id, limit: *limit}
    required: [pageId]
    url: /wiki/api/v2/pages/{pageId}/footer-comments
    query: {<<: [*stored, *page]}
    paging: *paging
    output: |
      {"comments": body.results.map(c, c.version.pick(["authorId", "createdAt"]).merge({"id": c.id, "body": c.body.storage.value}))}

  add_comment:
    description: Comment at the foot of a page.
    keywords: [leave feedback, reply, note]
    scopes: ["write:comment:confluence"]
    inputs: {pageId: *id, <<: *content}
    required: [pageId, body]
    compute: {body: *markup}
    method: POST
    url: /wiki/api/v2/footer-comments
    json: {pageId: "{pageId}", body: *body}
    output: body.pick(["id", "pageId"])
