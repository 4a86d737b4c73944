# The application's guests make their own connections. This one is for `errand test`, to try the connector file.
project: app

secrets:
  notes_token: {env: NOTES_TOKEN}

connections:
  notes: {connector: notes, credentials: {token: "{notes_token}"}}
