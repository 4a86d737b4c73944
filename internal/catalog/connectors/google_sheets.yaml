connector: google_sheets
title: Google Sheets
description: Read and write the cells of Google spreadsheets.
keywords: [spreadsheet, table]
baseUrl: https://sheets.googleapis.com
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
  # Sheets has no call about the account. It checks the token before it looks for the spreadsheet.
  url: /v4/spreadsheets/errand-connection-test
  accept: [NOT_FOUND, notFound]

actions:
  get_spreadsheet:
    description: Get a spreadsheet's title, and the name, id and size of each of its sheets. It returns no cells.
    keywords: [list tabs, metadata]
    scopes: [&read https://www.googleapis.com/auth/spreadsheets.readonly]
    inputs:
      spreadsheetId: &id The long id in the spreadsheet's URL, after /d/
    required: [spreadsheetId]
    url: /v4/spreadsheets/{spreadsheetId}
    query: {fields: "spreadsheetId,spreadsheetUrl,properties(title,locale,timeZone),sheets.properties,namedRanges"}

  get_values:
    description: Read a range of cells as a list of rows. Empty cells at the end of a row are left out. Read a large sheet in several ranges.
    keywords: [read cells, range, rows, column]
    scopes: [*read]
    inputs:
      spreadsheetId: *id
      range: &range "A1 notation, such as Sheet1!A1:D100, or a sheet's name for all of it. Quote a name with spaces: 'Q1 sales'!A:C"
      render: &render {enum: [FORMATTED_VALUE, UNFORMATTED_VALUE, FORMULA], description: "Cells as they are shown (the default), as plain values, or as formulas"}
    required: [spreadsheetId, range]
    url: /v4/spreadsheets/{spreadsheetId}/values/{range}
    query: {valueRenderOption: "{render}"}

  batch_get_values:
    description: Read several ranges of cells at once.
    keywords: [read several ranges, multiple]
    scopes: [*read]
    inputs:
      spreadsheetId: *id
      ranges: {type: array, items: {type: string}, minItems: 1, maxItems: 100, description: "Ranges in A1 notation, such as Sheet1!A1:D100"}
      render: *render
    required: [spreadsheetId, ranges]
    url: /v4/spreadsheets/{spreadsheetId}/values:batchGet
    query: {ranges: "{ranges}", valueRenderOption: "{render}"}

  append_rows:
    description: Add rows below the last row of a table, overwriting nothing.
    keywords: [add, log]
    scopes: [&write https://www.googleapis.com/auth/spreadsheets]
    inputs:
      spreadsheetId: *id
      range: The sheet's name, or a range in A1 notation that holds the table
      values: &values
        type: array
        minItems: 1
        items: {type: array, items: {type: [string, number, boolean, "null"]}}
        description: A list of rows, each a list of cells
      valueInputOption: &parse
        enum: [RAW, USER_ENTERED]
        default: RAW
        description: RAW keeps text as text, even if it starts with =. USER_ENTERED reads formulas, dates and numbers as if typed; never use it for text that others wrote
    required: [spreadsheetId, range, values]
    method: POST
    url: /v4/spreadsheets/{spreadsheetId}/values/{range}:append
    query: {valueInputOption: "{valueInputOption}", insertDataOption: INSERT_ROWS}
    json: {values: "{values}"}

  update_values:
    description: Overwrite a range of cells. A null leaves its cell as it is, and an empty string clears it.
    keywords: [write cells, range]
    scopes: [*write]
    inputs: {spreadsheetId: *id, range: *range, values: *values, valueInputOption: *parse}
    required: [spreadsheetId, range, values]
    method: PUT
    url: /v4/spreadsheets/{spreadsheetId}/values/{range}
    query: {valueInputOption: "{valueInputOption}"}
    json: {values: "{values}"}

  batch_update_values:
    description: Overwrite several ranges of cells at once.
    keywords: [write several ranges, multiple]
    scopes: [*write]
    inputs:
      spreadsheetId: *id
      data:
        type: array
        minItems: 1
        description: Each range with its rows
        items:
          type: object
          properties: {range: {type: string, description: A1 notation}, values: *values}
          required: [range, values]
          additionalProperties: false
      valueInputOption: *parse
    required: [spreadsheetId, data]
    method: POST
    url: /v4/spreadsheets/{spreadsheetId}/values:batchUpdate
    json: {valueInputOption: "{valueInputOption}", data: "{data}"}

  clear_values:
    description: Empty a range of cells, keeping their formatting.
    keywords: [empty cells, range]
    scopes: [*write]
    inputs: {spreadsheetId: *id, range: *range}
    required: [spreadsheetId, range]
    method: POST
    url: /v4/spreadsheets/{spreadsheetId}/values/{range}:clear
    json: {}

  create_spreadsheet:
    description: Create an empty spreadsheet. Returns its spreadsheetId and URL.
    scopes: [*write]
    inputs:
      title: The spreadsheet's title
    required: [title]
    method: POST
    url: /v4/spreadsheets
    query: {fields: "spreadsheetId,spreadsheetUrl,properties.title,sheets.properties"}
    json: {properties: {title: "{title}"}}

  add_sheet:
    description: Add a sheet (a tab) to a spreadsheet.
    keywords: [new tab, worksheet]
    scopes: [*write]
    inputs:
      spreadsheetId: *id
      title: The new sheet's name
    required: [spreadsheetId, title]
    method: POST
    url: /v4/spreadsheets/{spreadsheetId}:batchUpdate
    json: {requests: [{addSheet: {properties: {title: "{title}"}}}]}

  delete_rows:
    description: Delete rows and move those below them up. Rows are counted from 0, so row 5 alone is startIndex 4, endIndex 5.
    scopes: [*write]
    inputs:
      spreadsheetId: *id
      sheetId: {type: integer, minimum: 0, description: "The sheet's numeric id, from get_spreadsheet"}
      startIndex: {type: integer, minimum: 0, description: "The first row to delete, counted from 0"}
      endIndex: {type: integer, minimum: 1, description: "The first row after them to keep, counted from 0"}
    required: [spreadsheetId, sheetId, startIndex, endIndex]
    method: POST
    url: /v4/spreadsheets/{spreadsheetId}:batchUpdate
    json:
      requests:
        - deleteDimension:
            range: {sheetId: "{sheetId}", dimension: ROWS, startIndex: "{startIndex}", endIndex: "{endIndex}"}
