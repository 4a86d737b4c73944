connector: discord
title: Discord
description: Read and send messages, and look up channels and members, as a Discord bot.
keywords: [chat, community]
baseUrl: https://discord.com/api/v10
auth:
  description: A bot's token
  header: Authorization
  prefix: "Bot "
headers: {User-Agent: "DiscordBot (https://github.com/errand-run/errand, 1)"}
errors:
  code: [code]
  message: [message, errors]
test:
  url: /users/@me
  account: username

actions:
  list_servers:
    description: List the servers (guilds) that the bot is in, with their ids.
    keywords: [guilds]
    inputs:
      limit: &limit {type: integer, minimum: 1, maximum: 100, default: 50, description: The most to return in one page}
    url: /users/@me/guilds
    query: &after {limit: "{limit}", after: "{cursor}"}
    paging: &paging {field: items.@reverse.0.id, whileFull: items}

  list_channels:
    description: List a server's channels with their ids. Type 0 is a text channel.
    inputs: &serverOnly
      guild_id: &server {pattern: &id '^\d+$', description: "The server's id as a string, from list_servers"}
    required: [guild_id]
    url: /guilds/{guild_id}/channels

  get_messages:
    description: Read the messages of a channel or thread, newest first. Their text is empty unless the bot has the Message Content intent.
    keywords: [read, history, recent]
    inputs:
      channel_id: &channel {pattern: *id, description: "The id of a channel or thread, as a string"}
      limit: *limit
    required: [channel_id]
    url: /channels/{channel_id}/messages
    query: {limit: "{limit}", before: "{cursor}"}
    paging: *paging

  send_message:
    description: Post a message to a channel or thread. It can mention people, but never pings a role or @everyone.
    keywords: [post, announce]
    inputs:
      channel_id: *channel
      content: &content {minLength: 1, maxLength: 2000, description: "The text in Markdown, with <@USER_ID> to mention someone"}
      reply_to: {pattern: *id, description: The id of the message that this answers}
      embeds: {type: array, items: {type: object}, maxItems: 10, description: 'Cards, such as {"title": "Build 42", "description": "Passed"}'}
    required: [channel_id]
    requiredAny: [content, embeds]
    method: POST
    url: /channels/{channel_id}/messages
    json:
      content: "{content}"
      embeds: "{embeds}"
      message_reference: {message_id: "{reply_to}"}
      allowed_mentions: &peopleOnly {parse: [users]}

  edit_message:
    description: Replace the text of one of the bot's own messages.
    inputs:
      <<: &message
        channel_id: *channel
        message_id: {pattern: *id, description: "The message's id, as a string"}
      content: *content
    required: [channel_id, message_id, content]
    method: PATCH
    url: /channels/{channel_id}/messages/{message_id}
    json: {content: "{content}", allowed_mentions: *peopleOnly}

  delete_message:
    description: Delete a message for good.
    inputs: *message
    required: [channel_id, message_id]
    method: DELETE
    url: /channels/{channel_id}/messages/{message_id}

  add_reaction:
    description: Add an emoji reaction to a message.
    keywords: [emoji, react]
    inputs:
      <<: *message
      emoji: The emoji itself, such as 👍, or NAME:ID for a server's own
    required: [channel_id, message_id, emoji]
    method: PUT
    url: /channels/{channel_id}/messages/{message_id}/reactions/{emoji}/@me

  create_thread:
    description: Start a thread from a message. Its id then works as a channel's.
    keywords: [discussion]
    inputs:
      <<: *message
      name: {minLength: 1, maxLength: 100, description: The thread's name}
    required: [channel_id, message_id, name]
    method: POST
    url: /channels/{channel_id}/messages/{message_id}/threads
    json: {name: "{name}"}

  open_direct_message:
    description: Get the channel for direct messages to a person, whose id send_message then takes.
    keywords: [dm, private]
    inputs:
      user_id: &user {pattern: *id, description: "The person's user id, as a string"}
    required: [user_id]
    method: POST
    url: /users/@me/channels
    json: {recipient_id: "{user_id}"}

  list_members:
    description: List a server's members. The bot needs the Server Members intent.
    keywords: [people, users]
    inputs: {guild_id: *server, limit: *limit}
    required: [guild_id]
    url: /guilds/{guild_id}/members
    query: *after
    paging: {field: items.@reverse.0.user.id, whileFull: items}

  search_members:
    description: Find a server's members, and so their user ids, by name.
    keywords: [find user, nickname]
    inputs:
      guild_id: *server
      query: {minLength: 1, maxLength: 100, description: The start of a username or nickname}
      limit: *limit
    required: [guild_id, query]
    url: /guilds/{guild_id}/members/search
    query: {query: "{query}", limit: "{limit}"}

  list_roles:
    description: List a server's roles with their ids.
    inputs: *serverOnly
    required: [guild_id]
    url: /guilds/{guild_id}/roles

  add_role:
    description: Give a member a role, and with it that role's permissions.
    keywords: [give, grant, promote]
    inputs: &role
      guild_id: *server
      user_id: *user
      role_id: {pattern: *id, description: "The role's id as a string, from list_roles"}
    required: [guild_id, user_id, role_id]
    method: PUT
    url: /guilds/{guild_id}/members/{user_id}/roles/{role_id}

  remove_role:
    description: Take a role from a member.
    keywords: [revoke, demote]
    inputs: *role
    required: [guild_id, user_id, role_id]
    method: DELETE
    url: /guilds/{guild_id}/members/{user_id}/roles/{role_id}
