openapi: 3.0.3
info:
  title: siterelay
  version: "1"
  description: >-
    The HTTP routes of a gateway and of a hub. x-role is the least role that a route takes: an operator is also a
    viewer, an admin is every role, and "any" is every valid token. Replies may gain fields, and a reader ignores those that it does not know.
servers: [{ url: / }]
security: [{ token: [] }]
tags: [{ name: hub, description: Only on a hub }]
paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the gateway can store and serve
      description: 503 with the cause when it cannot.
      security: []
      responses: { "200": { description: It can, content: { application/json: { schema: { $ref: "#/components/schemas/Health" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      security: []
      responses: { "200": { description: The description, content: { application/yaml: {} } },
        default: { $ref: "#/components/responses/Error" } }
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics
      x-role: viewer
      responses: { "200": { description: The text format, content: { text/plain: { schema: { type: string } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/origin:
    get:
      operationId: getOrigin
      summary: Whether the asking page may call the gateway
      description: Every page may read this reply, so that one that is missing from allowed_origins can say so.
      security: []
      responses: { "200": { description: The verdict on the Origin header, content: { application/json: { schema: { $ref: "#/components/schemas/Origin" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/connect:
    post:
      operationId: connect
      summary: Open a WebRTC connection
      description: The channels are pre-negotiated, status with id 0 and typing with id 1. There is no trickle.
      x-role: viewer
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Offer" } } } }
      responses: { "200": { description: The answer with all its candidates, content: { application/json: { schema: { $ref: "#/components/schemas/Answer" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/socket:
    get:
      operationId: openSocket
      summary: The same messages on a WebSocket
      description: A browser gives its token as the subprotocol bearer.TOKEN, beside siterelay.v1.
      x-role: viewer
      responses: { "101": { description: Switched },
        default: { $ref: "#/components/responses/Error" } }
  /v1/reports:
    post:
      operationId: report
      summary: Report the state of devices
      description: Over 1,000 reports or 1 MiB is 413. One bad report does not spoil its batch.
      x-role: device
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Reports" } } } }
      responses: { "200": { description: One result for each report once it is on disk, content: { application/json: { schema: { $ref: "#/components/schemas/Results" } } } },
        "422": { description: A lone report was rejected, content: { application/json: { schema: { $ref: "#/components/schemas/Results" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/devices/{id}/heartbeat:
    post:
      operationId: heartbeat
      summary: Say that a device is still there
      description: A report with no body. It never clears a fault that the device has reported. The token goes in the header, never in the URL.
      x-role: device
      parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/silence" }]
      responses: { "200": { description: Its one result once it is on disk, content: { application/json: { schema: { $ref: "#/components/schemas/Results" } } } },
        "422": { description: "It was rejected, as it always is on a hub", content: { application/json: { schema: { $ref: "#/components/schemas/Results" } } } },
        default: { $ref: "#/components/responses/Error" } }
    get:
      operationId: heartbeatByGet
      summary: The same, for a sender that cannot POST
      description: Unlike other GET routes, it changes state.
      x-role: device
      parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/silence" }]
      responses: { "200": { description: Its one result once it is on disk, content: { application/json: { schema: { $ref: "#/components/schemas/Results" } } } },
        "422": { description: "It was rejected, as it always is on a hub", content: { application/json: { schema: { $ref: "#/components/schemas/Results" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/commands:
    post:
      operationId: command
      summary: Carry out a command
      description: One that succeeded takes effect once for its actor and id, within the dedupe window. A hub carries it to the site that it names.
      x-role: operator
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Command" } } } }
      responses: { "200": { description: The result whether ok or not, content: { application/json: { schema: { $ref: "#/components/schemas/CommandResult" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/snapshot:
    get:
      operationId: getSnapshot
      summary: The latest event of each device and note
      x-role: viewer
      responses: { "200": { description: Current state, content: { application/json: { schema: { $ref: "#/components/schemas/Snapshot" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/history:
    get:
      operationId: getHistory
      summary: Past events, newest first
      x-role: viewer
      parameters:
        - { name: device, in: query, description: A device's id or site. Without it the whole log, schema: { type: string } }
        - $ref: "#/components/parameters/onlySite"
        - { name: before, in: query, description: Only events with a lower seq, schema: { type: integer, format: int64, minimum: 0 } }
        - { name: since, in: query, description: Only events from this time on, schema: { $ref: "#/components/schemas/Time" } }
        - { name: limit, in: query, description: Events in a page, schema: { type: integer, minimum: 0, maximum: 1000, default: 100 } }
      responses: { "200": { description: One page, content: { application/json: { schema: { $ref: "#/components/schemas/History" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/devices:
    get:
      operationId: listDevices
      summary: The devices that a filter picks, sorted by id
      description: >-
        A device must have one of the values of each key. Letter case does not count, an empty value is no filter, and any other key is 400.
        Commas also separate values, except in group. While state is not current, a filter that leaves out unconfirmed devices gets 503.
      x-role: viewer
      parameters:
        - { name: state, in: query, description: "online, degraded, offline, maintenance, unknown or unconfirmed", allowEmptyValue: true, schema: { $ref: "#/components/schemas/Values" } }
        - { name: kind, in: query, description: "terminal, printer, scanner or other", allowEmptyValue: true, schema: { $ref: "#/components/schemas/Values" } }
        - { name: group, in: query, description: A group's whole name, allowEmptyValue: true, schema: { $ref: "#/components/schemas/Values" } }
        - { name: reason, in: query, description: A keyword such as paper_out, allowEmptyValue: true, schema: { $ref: "#/components/schemas/Values" } }
        - { name: site, in: query, description: A site's name. A gateway's devices have its own, allowEmptyValue: true, schema: { $ref: "#/components/schemas/Values" } }
      responses: { "200": { description: The data of each, content: { application/json: { schema: { $ref: "#/components/schemas/Devices" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/devices/{id}:
    get:
      operationId: getDevice
      summary: One device
      x-role: viewer
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses: { "200": { description: Its latest event, content: { application/json: { schema: { $ref: "#/components/schemas/DeviceNow" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/devices/{id}/spans:
    get:
      operationId: getSpans
      summary: A device's timeline, by default for 24 hours
      x-role: viewer
      parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/from" }, { $ref: "#/components/parameters/to" }]
      responses: { "200": { description: Its spans in order, content: { application/json: { schema: { $ref: "#/components/schemas/Spans" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/uptime:
    get:
      operationId: getUptime
      summary: Uptime, by default for 30 days
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/firstDay"
        - $ref: "#/components/parameters/lastDay"
        - $ref: "#/components/parameters/onlySite"
        - $ref: "#/components/parameters/format"
      responses: { "200": { description: The report, content: { application/json: { schema: { $ref: "#/components/schemas/Uptime" } }, text/csv: {} } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/trade:
    get:
      operationId: getTrade
      summary: Whether each group and each whole site can trade now
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/onlySite"
        - { name: format, in: query, description: The form of the reply, schema: { type: string, enum: [json, csv], default: json } }
      responses: { "200": { description: "The verdicts, worst first", content: { application/json: { schema: { $ref: "#/components/schemas/Trade" } }, text/csv: {} } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/trade/lost:
    get:
      operationId: getLost
      summary: Trading time lost, by default in 30 days
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/firstDay"
        - $ref: "#/components/parameters/lastDay"
        - $ref: "#/components/parameters/onlySite"
        - $ref: "#/components/parameters/format"
      responses: { "200": { description: The report, content: { application/json: { schema: { $ref: "#/components/schemas/Lost" } }, text/csv: {} } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/faults:
    get:
      operationId: getFaults
      summary: What fails most, by default in 30 days
      x-role: viewer
      parameters:
        - { name: by, in: query, description: What a row stands for, schema: { type: string, enum: [model, reason, device, group, site], default: model } }
        - { name: min, in: query, description: "Leaves out shorter incidents. A duration such as 30s, or 0", schema: { type: string, default: 1m } }
        - { name: supplies, in: query, description: "False leaves out paper, ink, ribbon, open covers and batteries", schema: { type: boolean, default: true } }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/firstDay"
        - $ref: "#/components/parameters/lastDay"
        - $ref: "#/components/parameters/onlySite"
        - $ref: "#/components/parameters/format"
      responses: { "200": { description: The report, content: { application/json: { schema: { $ref: "#/components/schemas/Faults" } }, text/csv: {} } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/supplies:
    get:
      operationId: getSupplies
      summary: Supplies to order. The period gives their rate of use
      x-role: viewer
      parameters:
        - { name: below, in: query, description: "Lists the levels that are less than this. 100 lists all", schema: { type: integer, minimum: 0, maximum: 100, default: 20 } }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/firstDay"
        - $ref: "#/components/parameters/lastDay"
        - $ref: "#/components/parameters/onlySite"
        - $ref: "#/components/parameters/format"
      responses: { "200": { description: The report, content: { application/json: { schema: { $ref: "#/components/schemas/Supplies" } }, text/csv: {} } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/invitations:
    post:
      operationId: invite
      summary: Invite a colleague
      description: The link works once, for 24 hours. A colleague's name is 409 without another_device, and 403 if they have wider or longer access.
      x-role: admin
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Guest" } } } }
      responses: { "200": { description: The link, content: { application/json: { schema: { $ref: "#/components/schemas/Invitation" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/signin:
    post:
      operationId: signIn
      summary: Turn an invitation into a token
      description: 401 if it is used, expired or unknown. With check there is no token, and the invitation stays open.
      security: []
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/SignIn" } } } }
      responses: { "200": { description: The token, content: { application/json: { schema: { $ref: "#/components/schemas/SignedIn" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/oidc:
    get:
      operationId: getCompanySignIn
      summary: Whether there is a company sign-in
      security: []
      responses: { "200": { description: And where it begins, content: { application/json: { schema: { $ref: "#/components/schemas/CompanySignIn" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/oidc/login:
    get:
      operationId: beginCompanySignIn
      summary: Send a browser to the company's provider
      security: []
      parameters: [{ name: again, in: query, description: Have the provider check who is there even if it knows, schema: { type: boolean } }]
      responses: { "302": { description: "To the provider, with a cookie that the callback needs" },
        default: { description: A page that says why not, content: { text/html: {} } } }
  /v1/oidc/callback:
    get:
      operationId: finishCompanySignIn
      summary: Where the provider sends a browser back to
      security: []
      parameters: [{ name: state, in: query, schema: { type: string } }, { name: code, in: query, schema: { type: string } }]
      responses: { "302": { description: "To /#invite=CODE, for /v1/signin" },
        default: { description: A page that says why not, content: { text/html: {} } } }
  /v1/signout:
    post:
      operationId: signOut
      summary: End the caller's token, if it is one browser's own
      description: A token that may be shared is left alone. So are the person's other devices, and those whom they invited. After a 503 the token still works.
      x-role: any
      responses: { "200": { description: Whether it ended, content: { application/json: { schema: { $ref: "#/components/schemas/SignedOut" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/me:
    get:
      operationId: getMe
      summary: Whose token this is
      x-role: any
      responses: { "200": { description: Its name and role, content: { application/json: { schema: { $ref: "#/components/schemas/Me" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/tokens:
    post:
      operationId: mintToken
      summary: Mint a short-lived viewer token
      description: It also ends with the minting token, and when the gateway restarts.
      x-role: admin
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Mint" } } } }
      responses: { "200": { description: The token, content: { application/json: { schema: { $ref: "#/components/schemas/Minted" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/alerts:
    get:
      operationId: getAlerts
      summary: How each receiver of alerts and feeds is doing
      description: 403 for a token that is limited to groups, or on a hub to sites.
      x-role: viewer
      responses: { "200": { description: Each receiver, content: { application/json: { schema: { $ref: "#/components/schemas/Receivers" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/people:
    get:
      operationId: listPeople
      summary: Everyone who has a token or an open invitation
      x-role: admin
      responses: { "200": { description: One entry for each name, content: { application/json: { schema: { $ref: "#/components/schemas/People" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/people/{name}:
    parameters: [{ name: name, in: path, required: true, description: In any letter case, schema: { type: string } }]
    get:
      operationId: getPerson
      summary: One person, and what removing them would end
      x-role: admin
      responses: { "200": { description: The entry, content: { application/json: { schema: { $ref: "#/components/schemas/Person" } } } },
        default: { $ref: "#/components/responses/Error" } }
    patch:
      operationId: changePerson
      summary: Change the role or the groups of all of a name's tokens and invitations
      description: 403 while manage is off. 409 for the last admin, a token in the config, or a device's.
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/ifMatch" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Rights" } } } }
      responses: { "200": { description: The changed entry, content: { application/json: { schema: { $ref: "#/components/schemas/Person" } } } },
        default: { $ref: "#/components/responses/Error" } }
    delete:
      operationId: removePerson
      summary: End a name's tokens and invitations, and those of their guests
      description: 409 if it would leave no admin, or for a token in the config.
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/ifMatch" },
        { name: keep_invited, in: query, description: Keep those who accepted their invitations, schema: { type: boolean } }]
      responses: { "200": { description: Who else lost a token or an invitation, content: { application/json: { schema: { $ref: "#/components/schemas/Removal" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/doctor:
    get:
      operationId: getDoctor
      summary: The checks of siterelay doctor
      description: One runs at a time, and 503 follows after a minute. Nothing is sent to a device or a receiver.
      x-role: admin
      parameters: [{ name: brief, in: query, description: More than five devices with the same result share a finding, schema: { type: boolean } }]
      responses: { "200": { description: The findings, content: { application/json: { schema: { $ref: "#/components/schemas/Examination" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/clients:
    get:
      operationId: getClients
      summary: The open connections
      x-role: admin
      responses: { "200": { description: Each connection, content: { application/json: { schema: { $ref: "#/components/schemas/Clients" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/gateway:
    get:
      operationId: getGateway
      summary: Version and addresses
      x-role: admin
      responses: { "200": { description: The running process, content: { application/json: { schema: { $ref: "#/components/schemas/Gateway" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/summary:
    get:
      operationId: getSummary
      summary: The weekly summary of the seven days before today, as an alert channel would get it
      x-role: admin
      parameters: [{ name: group, in: query, description: Only these groups, schema: { type: array, items: { type: string } } },
        { name: site, in: query, description: Only the sites that these patterns match, schema: { type: array, items: { type: string } } }]
      responses: { "200": { description: It is sent to nobody, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/drivers:
    get:
      operationId: getDrivers
      summary: Each driver, with the options that may be set over HTTP
      x-role: admin
      responses: { "200": { description: The drivers, content: { application/json: { schema: { $ref: "#/components/schemas/Drivers" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/alert-types:
    get:
      operationId: getAlertTypes
      summary: Each type of alert channel, with the keys that it takes
      x-role: admin
      responses: { "200": { description: The types, content: { application/json: { schema: { $ref: "#/components/schemas/AlertTypes" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/alerts/{name}/test:
    post:
      operationId: testAlert
      summary: Send a test message on a channel that is in force
      x-role: admin
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      responses: { "200": { description: It was tried, content: { application/json: { schema: { $ref: "#/components/schemas/AlertTest" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/backups:
    get:
      operationId: getBackups
      summary: How scheduled backups are doing, and those that are kept
      x-role: admin
      responses: { "200": { description: The state and the list, content: { application/json: { schema: { $ref: "#/components/schemas/Backups" } } } },
        default: { $ref: "#/components/responses/Error" } }
    post:
      operationId: startBackup
      summary: Start a backup now
      description: It answers at once. 409 if the config has no backup folder, and 403 while manage is off.
      x-role: admin
      responses: { "200": { description: One is under way, content: { application/json: { schema: { $ref: "#/components/schemas/Backups" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/backups/{name}:
    get:
      operationId: downloadBackup
      summary: Download a backup that is listed
      description: It takes a Range header.
      x-role: admin
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      responses: { "200": { description: The encrypted file, content: { application/octet-stream: { schema: { type: string, format: binary } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/reload:
    post:
      operationId: reload
      summary: Read the config again
      description: 422 with the mistakes if the old config stays in force.
      x-role: admin
      responses: { "200": { description: It is in force, content: { application/json: { schema: { $ref: "#/components/schemas/Reloaded" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config:
    get:
      operationId: getConfig
      summary: Whether settings can be changed, and the config's warnings
      x-role: admin
      responses: { "200": { description: The config in force, content: { application/json: { schema: { $ref: "#/components/schemas/Config" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/devices:
    get:
      operationId: getConfigDevices
      summary: The configured devices, as they were written
      x-role: admin
      responses: { "200": { description: Each without its secrets, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigDevices" } } } },
        default: { $ref: "#/components/responses/Error" } }
    post:
      operationId: addConfigDevices
      summary: Add several devices, all or none
      x-role: admin
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/NewDevices" } } } }
      responses: { "200": { description: They are stored and in force, content: { application/json: { schema: { $ref: "#/components/schemas/DevicesAdded" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/probe:
    post:
      operationId: probe
      summary: Ask one device for its status, and store nothing
      description: 429 while too many are being tried, or if this one must be left alone for a while.
      x-role: admin
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Trial" } } } }
      responses: { "200": { description: "Its reading, also if it is offline", content: { application/json: { schema: { $ref: "#/components/schemas/TrialReading" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/scan:
    get:
      operationId: getScan
      summary: Where a scan would look, and how far one has come
      x-role: admin
      responses: { "200": { description: The gateway's subnets, content: { application/json: { schema: { $ref: "#/components/schemas/ScanState" } } } },
        default: { $ref: "#/components/responses/Error" } }
    post:
      operationId: scan
      summary: Look for printers and scanners
      description: It can take minutes, and ends when the request is closed. 429 while another runs.
      x-role: admin
      requestBody: { required: false, content: { application/json: { schema: { $ref: "#/components/schemas/ScanRequest" } } } }
      responses: { "200": { description: What was found, content: { application/json: { schema: { $ref: "#/components/schemas/ScanResult" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/sheet:
    get:
      operationId: getSheet
      summary: The configured devices as a sheet, without secrets
      x-role: admin
      parameters: [{ name: format, in: query, schema: { type: string, enum: [csv, xlsx], default: csv } }]
      responses: { "200": { description: The sheet, content: { text/csv: {}, application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {} } },
        default: { $ref: "#/components/responses/Error" } }
    post:
      operationId: uploadSheet
      summary: Preview a sheet of devices, or apply it as it was previewed
      x-role: admin
      parameters:
        - { name: apply, in: query, description: The preview's revision. 412 if the config or the outcome is no longer the same, schema: { type: string } }
        - { name: remove, in: query, description: Also remove the managed devices that the sheet lacks, schema: { type: boolean } }
        - { name: sheet, in: query, description: Only these sheets of a workbook, schema: { type: array, items: { type: string } } }
        - { name: encoding, in: query, description: That of CSV which is not UTF-8, schema: { type: string } }
      requestBody: { required: true, description: A workbook of up to 16 MiB or CSV of up to 8 MiB, content: { "*/*": {} } }
      responses: { "200": { description: What each row does, content: { application/json: { schema: { $ref: "#/components/schemas/SheetOutcome" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/devices/{id}:
    put:
      operationId: putConfigDevice
      summary: Add or replace one device
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigKeys" } } } }
      responses: { "200": { description: It is stored and in force, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigEntry" } } } },
        default: { $ref: "#/components/responses/Error" } }
    delete:
      operationId: deleteConfigDevice
      summary: Remove one device
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      responses: { "200": { description: It is gone, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigRemoved" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/alerts:
    get:
      operationId: getConfigAlerts
      summary: The configured alerts, as they were written
      x-role: admin
      responses: { "200": { description: Each without its secrets, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigAlerts" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/alerts/{name}:
    put:
      operationId: putConfigAlert
      summary: Add or replace one alert
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/entryName" }, { $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigKeys" } } } }
      responses: { "200": { description: It is stored and in force, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigEntry" } } } },
        default: { $ref: "#/components/responses/Error" } }
    delete:
      operationId: deleteConfigAlert
      summary: Remove one alert
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/entryName" }, { $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      responses: { "200": { description: It is gone, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigRemoved" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/groups:
    get:
      operationId: getConfigGroups
      summary: The configured groups, as they were written
      x-role: admin
      responses: { "200": { description: Each without its secrets, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigGroups" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/groups/{name}:
    put:
      operationId: putConfigGroup
      summary: Add or replace one group
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/entryName" }, { $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigKeys" } } } }
      responses: { "200": { description: It is stored and in force, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigEntry" } } } },
        default: { $ref: "#/components/responses/Error" } }
    delete:
      operationId: deleteConfigGroup
      summary: Remove one group
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/entryName" }, { $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      responses: { "200": { description: It is gone, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigRemoved" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/hours:
    get:
      operationId: getConfigHours
      summary: The site's hours, as they were written
      x-role: admin
      responses: { "200": { description: Null if none are set, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigTable" } } } },
        default: { $ref: "#/components/responses/Error" } }
    put:
      operationId: putConfigHours
      summary: Replace the site's hours
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigKeys" } } } }
      responses: { "200": { description: They are stored and in force, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigTable" } } } },
        default: { $ref: "#/components/responses/Error" } }
    delete:
      operationId: deleteConfigHours
      summary: Remove the site's hours
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      responses: { "200": { description: They are gone, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigRemoved" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/config/needs:
    get:
      operationId: getConfigNeeds
      summary: The site's needs, as they were written
      x-role: admin
      responses: { "200": { description: Null if none are set, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigTable" } } } },
        default: { $ref: "#/components/responses/Error" } }
    put:
      operationId: putConfigNeeds
      summary: Replace the site's needs
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigKeys" } } } }
      responses: { "200": { description: They are stored and in force, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigTable" } } } },
        default: { $ref: "#/components/responses/Error" } }
    delete:
      operationId: deleteConfigNeeds
      summary: Remove the site's needs
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      responses: { "200": { description: They are gone, content: { application/json: { schema: { $ref: "#/components/schemas/ConfigRemoved" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/typing:
    post:
      operationId: switchTyping
      summary: Switch typing hints
      x-role: admin
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Typing" } } } }
      responses: { "200": { description: What is now in force, content: { application/json: { schema: { $ref: "#/components/schemas/Typing" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/sites:
    get:
      operationId: getSites
      summary: The sites that the token may see
      tags: [hub]
      x-role: viewer
      responses: { "200": { description: Each site, content: { application/json: { schema: { $ref: "#/components/schemas/Sites" } } } },
        default: { $ref: "#/components/responses/Error" } }
    post:
      operationId: addSites
      summary: Add sites, and give a join code for each or for none
      description: 409 for a site that has joined, unless it is replaced, and on a hub with an outside NATS server. 404 for replacing an unknown site.
      tags: [hub]
      x-role: admin
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/AddSites" } } } }
      responses: { "200": { description: The codes, content: { application/json: { schema: { $ref: "#/components/schemas/AddedSites" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/sites/sheet:
    post:
      operationId: addSheetOfSites
      summary: Add the new sites of a sheet
      tags: [hub]
      x-role: admin
      parameters:
        - { name: preview, in: query, description: Add nothing and give no codes, schema: { type: boolean } }
        - { name: replace, in: query, description: Also for sites that have joined or have a good code, schema: { type: boolean } }
        - { name: expires, in: query, description: How long the codes last, schema: { type: string, default: 7d } }
        - { name: address, in: query, description: Where these sites reach the hub, schema: { type: string } }
        - { name: encoding, in: query, description: That of CSV which is not UTF-8, schema: { type: string } }
      requestBody: { required: true, description: A workbook of up to 16 MiB or CSV of up to 8 MiB, content: { "*/*": {} } }
      responses: { "200": { description: What became of each row, content: { application/json: { schema: { $ref: "#/components/schemas/AddedSites" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/sites/{site}:
    delete:
      operationId: removeSite
      summary: End a site's credential and code, and forget it
      tags: [hub]
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/site" }]
      responses: { "200": { description: It is gone, content: { application/json: { schema: { $ref: "#/components/schemas/RemovedSite" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/configs:
    get:
      operationId: getSiteConfigs
      summary: The config files for the hub's sites
      tags: [hub]
      x-role: admin
      responses: { "200": { description: Each file by name, content: { application/json: { schema: { $ref: "#/components/schemas/SiteConfigs" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/configs/{name}:
    get:
      operationId: getSiteConfig
      summary: One file with its text and its sites
      tags: [hub]
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/fileName" }]
      responses: { "200": { description: The file, content: { application/json: { schema: { $ref: "#/components/schemas/SiteConfigFile" } } } },
        default: { $ref: "#/components/responses/Error" } }
    put:
      operationId: putSiteConfig
      summary: Store a file for the sites that match
      description: 422 names the line and key of a mistake for which every site would refuse it.
      tags: [hub]
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/fileName" }, { $ref: "#/components/parameters/ifMatch" }, { $ref: "#/components/parameters/ifNoneMatch" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/NewSiteConfig" } } } }
      responses: { "200": { description: It is stored, content: { application/json: { schema: { $ref: "#/components/schemas/SiteConfigFile" } } } },
        default: { $ref: "#/components/responses/Error" } }
    delete:
      operationId: withdrawSiteConfig
      summary: Take a file from every site
      tags: [hub]
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/fileName" }, { $ref: "#/components/parameters/ifMatch" }]
      responses: { "200": { description: It is withdrawn, content: { application/json: { schema: { $ref: "#/components/schemas/WithdrawnSiteConfig" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/configs/{name}/promote:
    post:
      operationId: promoteSiteConfig
      summary: Give the version on trial to all the file's sites
      description: 409 without a trial.
      tags: [hub]
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/fileName" }, { $ref: "#/components/parameters/ifMatch" }]
      responses: { "200": { description: The file, content: { application/json: { schema: { $ref: "#/components/schemas/SiteConfigFile" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/configs/{name}/cancel:
    post:
      operationId: cancelSiteConfig
      summary: Give a trial's sites the version from before
      description: 409 without a trial. A file with no earlier version is withdrawn.
      tags: [hub]
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/fileName" }, { $ref: "#/components/parameters/ifMatch" }]
      responses: { "200": { description: What is left, content: { application/json: { schema: { $ref: "#/components/schemas/CancelledSiteConfig" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/sites/{site}/ice:
    get:
      operationId: getSiteICE
      summary: STUN and TURN servers for reaching a site
      tags: [hub]
      x-role: viewer
      parameters: [{ $ref: "#/components/parameters/site" }]
      responses: { "200": { description: Servers with fresh credentials, content: { application/json: { schema: { $ref: "#/components/schemas/ICEServers" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/sites/{site}/connect:
    post:
      operationId: connectToSite
      summary: Open a WebRTC connection to a site's gateway
      description: 503 while the site is silent, and 409 while two gateways use its name, or if it is too old for a token that is limited to groups.
      tags: [hub]
      x-role: viewer
      parameters: [{ $ref: "#/components/parameters/site" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Offer" } } } }
      responses: { "200": { description: The site's answer, content: { application/json: { schema: { $ref: "#/components/schemas/Answer" } } } },
        default: { $ref: "#/components/responses/Error" } }
  /v1/sites/{site}/forget:
    post:
      operationId: forgetSite
      summary: Drop a site that is gone
      description: 409 while it still speaks.
      tags: [hub]
      x-role: admin
      parameters: [{ $ref: "#/components/parameters/site" }]
      responses: { "200": { description: It is dropped, content: { application/json: { schema: { $ref: "#/components/schemas/Forgotten" } } } },
        default: { $ref: "#/components/responses/Error" } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    id: { name: id, in: path, required: true, description: "On a hub, SITE:ID", schema: { type: string } }
    silence: { name: silence, in: query, description: "Offline after this long without a report or heartbeat, such as 5m. It is kept, and 0 ends it", schema: { type: string } }
    site: { name: site, in: path, required: true, schema: { type: string } }
    entryName: { name: name, in: path, required: true, description: In any letter case, schema: { type: string } }
    fileName: { name: name, in: path, required: true, description: Such as hours.toml, schema: { type: string, maxLength: 100 } }
    ifMatch: { name: If-Match, in: header, description: "The revision that was read. 412 if the entry has changed since", schema: { type: string } }
    ifNoneMatch: { name: If-None-Match, in: header, description: "With *, 412 if the entry exists", schema: { type: string } }
    onlySite: { name: site, in: query, description: "On a hub, only this site. A gateway takes its own name", schema: { type: string } }
    from: { name: from, in: query, description: A date or an RFC 3339 time is taken too, schema: { $ref: "#/components/schemas/Time" } }
    to: { name: to, in: query, description: "By default now. A date, which is included, or an RFC 3339 time is taken too", schema: { $ref: "#/components/schemas/Time" } }
    firstDay: { name: first_day, in: query, description: "With last_day, in place of from and to: a day in the site's time zone", schema: { type: string, format: date } }
    lastDay: { name: last_day, in: query, description: The last day that is included, schema: { type: string, format: date } }
    format: { name: format, in: query, description: The form of the reply, schema: { type: string, enum: [json, csv], default: json } }
  responses:
    Error:
      description: 401 without a valid token and 403 for the wrong role. 429 and 503 carry Retry-After, and may be tried again.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
  schemas:
    Time: { type: integer, format: int64, minimum: 0, description: Unix milliseconds }
    State: { type: string, enum: [online, degraded, offline, maintenance, unknown] }
    Kind: { type: string, enum: [terminal, printer, scanner, other] }
    Role: { type: string, enum: [viewer, operator, admin] }
    Reasons: { type: array, maxItems: 16, items: { type: string, pattern: "^[a-z0-9_]{1,48}$" } }
    Problem:
      type: object
      required: [code, message]
      properties:
        code: { type: string }
        message: { type: string }
        fields: { type: array, description: "With 422, what is wrong with each key, such as options.api_key",
          items: { type: object, required: [key, message], properties: { key: { type: string }, message: { type: string } } } }
    Config:
      type: object
      required: [manage, site, timezone, warnings]
      properties: { manage: { type: boolean }, site: { type: string }, timezone: { type: string }, warnings: { type: array, items: { type: string } } }
    ConfigKeys: { type: object, description: "The keys of the config's table. A secret that is left out is kept, and null removes it" }
    ConfigEntry:
      description: The keys of the config's table as they were written, without secrets, and these
      allOf:
        - type: object
          required: [source, secrets, revision]
          properties:
            source: { $ref: "#/components/schemas/ConfigSource" }
            file: { type: string, description: The hand-written file that sets it }
            secrets: { type: array, items: { type: string }, description: The keys that are set and not shown }
            revision: { type: string }
            normal: { type: object, description: "Of an alert or a group, the same keys in one spelling" }
            warnings: { type: array, items: { type: string } }
    ConfigSource: { type: string, enum: [file, managed, hub] }
    ConfigDevices: { type: object, required: [devices], properties: { devices: { type: array, items: { $ref: "#/components/schemas/ConfigEntry" } } } }
    ConfigAlerts: { type: object, required: [alerts], properties: { alerts: { type: array, items: { $ref: "#/components/schemas/ConfigEntry" } } } }
    ConfigGroups: { type: object, required: [groups], properties: { groups: { type: array, items: { $ref: "#/components/schemas/ConfigEntry" } } } }
    ConfigTable:
      type: object
      required: [source, revision]
      properties:
        hours: { type: object, nullable: true }
        needs: { type: object, nullable: true }
        normal: { type: object, nullable: true, description: The same keys in one spelling }
        source: { $ref: "#/components/schemas/ConfigSource" }
        file: { type: string }
        revision: { type: string }
        warnings: { type: array, items: { type: string } }
    TextMap: { type: object, additionalProperties: { type: string } }
    NewDevices:
      type: object
      required: [devices]
      properties:
        devices: { type: array, minItems: 1, items: { type: object, required: [id, url], properties: { id: { type: string }, url: { type: string }, name: { type: string },
          kind: { $ref: "#/components/schemas/Kind" }, group: { type: string }, mac: { type: string }, options: { $ref: "#/components/schemas/TextMap" } } } }
    DevicesAdded: { type: object, required: [added], properties: { added: { type: integer } } }
    Trial:
      type: object
      properties:
        url: { type: string }
        options: { type: object }
        mac: { type: string }
        timeout: { type: string, description: "Such as 5s. More than 15s counts as that" }
        device: { type: string, description: "A configured device, whose secrets are used if its destination is the same. Alone, that device as it is" }
    TrialReading:
      type: object
      required: [state, reasons, detail, info, levels]
      properties: { state: { type: string }, reasons: { $ref: "#/components/schemas/Reasons" }, detail: { type: string }, info: { $ref: "#/components/schemas/TextMap" },
        levels: { type: object, additionalProperties: { type: integer } }, reachable_only: { type: boolean } }
    ScanState:
      type: object
      required: [subnets, running]
      properties:
        subnets: { type: array, items: { type: object, required: [range], properties: { range: { type: string }, part_of: { type: string, description: The whole of a larger subnet } } } }
        running: { type: object, nullable: true, required: [percent], properties: { percent: { type: integer } } }
    ScanRequest: { type: object, properties: { range: { type: string, description: "Such as 192.168.1.0/24. By default the gateway's subnets" }, community: { type: string, description: SNMP's } } }
    ScanResult:
      type: object
      required: [devices, unidentified, other_hosts, warnings]
      properties:
        devices: { type: array, items: { $ref: "#/components/schemas/ScanDevice" } }
        unidentified: { type: array, items: { $ref: "#/components/schemas/ScanHost" } }
        other_hosts: { type: integer }
        warnings: { type: array, items: { type: string } }
    ScanDevice:
      type: object
      required: [id, url, kind, state]
      properties: { id: { type: string }, url: { type: string }, name: { type: string }, kind: { $ref: "#/components/schemas/Kind" }, mac: { type: string },
        options: { $ref: "#/components/schemas/TextMap" }, state: { type: string }, reasons: { $ref: "#/components/schemas/Reasons" }, reachable_only: { type: boolean },
        also: { type: array, items: { type: string } }, known: { $ref: "#/components/schemas/ScanMatch" } }
    ScanHost:
      type: object
      required: [address, seen]
      properties: { address: { type: string }, mac: { type: string }, seen: { type: array, items: { type: string } }, advice: { type: string },
        print_port: { type: boolean, description: Port 9100 is open }, known: { $ref: "#/components/schemas/ScanMatch" } }
    ScanMatch: { type: object, description: The config's device for it, required: [id], properties: { id: { type: string }, moved_from: { type: string } } }
    SheetOutcome:
      type: object
      required: [applied, revision, rows, columns_passed_over, sheets_passed_over]
      properties: { applied: { type: boolean }, revision: { type: string }, rows: { type: array, items: { $ref: "#/components/schemas/SheetRow" } },
        columns_passed_over: { $ref: "#/components/schemas/SheetOmissions" }, sheets_passed_over: { $ref: "#/components/schemas/SheetOmissions" } }
    SheetRow:
      type: object
      required: [line, result]
      properties:
        sheet: { type: string }
        line: { type: integer, description: 0 for a device that the sheet lacks }
        result: { type: string, enum: [added, updated, unchanged, not placed, passed over, fixed, removed, kept], description: "With fixed, a hand-written file sets the device. With kept, it cannot be removed" }
        id: { type: string }
        name: { type: string }
        group: { type: string }
        url: { type: string }
        changed: { type: array, items: { type: string } }
        changes: { type: array, items: { type: object, required: [key, to], properties: { key: { type: string }, from: { type: string }, to: { type: string } } } }
        note: { type: string }
    SheetOmissions: { type: array, items: { type: object, required: [name, why], properties: { name: { type: string }, why: { type: string } } } }
    ConfigRemoved: { type: object, required: [removed], properties: { removed: { type: boolean } } }
    Error: { type: object, required: [error], properties: { error: { $ref: "#/components/schemas/Problem" } } }
    Notices: { type: array, items: { type: object, required: [code, message], properties: { code: { type: string }, message: { type: string }, stale: { type: boolean } } } }
    Health: { type: object, required: [status, warnings], properties: { status: { type: string, enum: [ok] }, warnings: { type: array, items: { type: string } } } }
    Offer: { type: object, required: [type, sdp], properties: { type: { type: string, enum: [offer] }, sdp: { type: string } } }
    Answer: { type: object, required: [type, sdp], properties: { type: { type: string, enum: [answer] }, sdp: { type: string } } }
    Reports: { oneOf: [{ $ref: "#/components/schemas/Report" }, { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/Report" } }] }
    Report:
      type: object
      required: [device, state]
      properties:
        device: { type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$" }
        state: { $ref: "#/components/schemas/State" }
        reasons: { $ref: "#/components/schemas/Reasons" }
        detail: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        name: { type: string }
        group: { type: string }
        details: { $ref: "#/components/schemas/Details" }
        info: { type: object, additionalProperties: { type: string } }
        levels: { type: object, additionalProperties: { type: number, minimum: 0, maximum: 100 } }
        reachable_only: { type: boolean }
        id: { type: string, description: "The same id again is a duplicate" }
        version: { type: integer, format: int64, description: "The sender's counter. One not above the highest is stale" }
        boot: { type: string, description: "A new value starts the counter afresh" }
        repeats: { type: integer, format: int64, description: "A heartbeat that restates this version" }
        silence_ms: { type: integer, format: int64, description: "Offline after this long without a report. 0 ends that" }
        silence: { type: string, description: "The same as the config spells it, such as 90s" }
    Details:
      type: object
      description: What the sender's own config says of the device. The gateway's config wins
      properties:
        model: { type: string }
        serial: { type: string }
        driver: { type: string }
        address: { type: string }
        mac: { type: string }
        fields: { $ref: "#/components/schemas/Fields" }
    Fields: { type: object, additionalProperties: { type: string }, description: "The shop's own facts about a device, by heading" }
    Results: { type: object, required: [results], properties: { results: { type: array, items: { $ref: "#/components/schemas/Result" } }, error: { $ref: "#/components/schemas/Problem" } } }
    Result:
      type: object
      required: [result, version, seq]
      properties:
        result: { type: string, enum: [applied, unchanged, duplicate, stale, rejected] }
        version: { type: integer, format: int64 }
        seq: { type: integer, format: int64 }
        error: { type: string }
        ignored: { type: array, items: { type: string }, description: "The report's keys that mean nothing to the gateway" }
        altered: { type: array, items: { type: string }, description: "The keys whose text was masked or cut" }
    Command:
      type: object
      required: [id, name, args]
      properties:
        type: { type: string, enum: [command] }
        id: { type: string, minLength: 1, maxLength: 256 }
        name: { type: string, description: "Such as note.save. The manual's protocol.md lists them, with their arguments" }
        args: { $ref: "#/components/schemas/Arguments" }
    Arguments:
      type: object
      properties:
        device: { type: string }
        room: { type: string }
        text: { type: string, maxLength: 4000 }
        base_version: { type: integer, format: int64 }
        reason: { type: string, maxLength: 500 }
        duration_ms: { type: integer, format: int64 }
        if_incident: { type: integer, format: int64, description: "Only while the device is in the incident with this since" }
        if_maintenance: { type: object, description: "Only while the device's maintenance has this by, reason and until. Empty means that it has none" }
    CommandResult:
      type: object
      required: [type, id, ok]
      properties: { type: { type: string, enum: [result] }, id: { type: string }, ok: { type: boolean }, seq: { type: integer, format: int64 }, error: { $ref: "#/components/schemas/Problem" } }
    Event:
      type: object
      required: [id, seq, at, type, entity, version, data]
      properties:
        id: { type: string }
        seq: { type: integer, format: int64 }
        at: { $ref: "#/components/schemas/Time" }
        type: { type: string, description: "device.status, device.removed, note.saved or note.removed; on a hub also site.status and site.removed" }
        entity: { type: string }
        version: { type: integer, format: int64 }
        data: { anyOf: [{ $ref: "#/components/schemas/Device" }, { $ref: "#/components/schemas/Note" }, { $ref: "#/components/schemas/Site" }] }
        command: { type: string }
        actor: { type: string }
        unwatched_since: { type: integer, format: int64, description: "Nobody watched the device from then until this event" }
        replaced: { $ref: "#/components/schemas/Replacement" }
        place: { type: object, description: "Where the device stood before a note, a removal or a move", required: [group], properties: { group: { type: string }, note_version: { type: integer, format: int64 } } }
        site_at: { type: integer, format: int64, description: "With hub, the time of the site's own last event for the device" }
        hub: { type: boolean, description: "The hub made it, because the site was lost or came back" }
    Replacement:
      type: object
      description: Another machine has taken the device's place. A pair is given only if both are known, and differ
      properties: { old_serial: { type: string }, new_serial: { type: string }, old_mac: { type: string }, new_mac: { type: string } }
    Device:
      type: object
      required: [id]
      properties:
        id: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        name: { type: string }
        group: { type: string }
        state: { $ref: "#/components/schemas/State" }
        reasons: { $ref: "#/components/schemas/Reasons" }
        detail: { type: string }
        info: { type: object, additionalProperties: { type: string } }
        levels: { type: object, additionalProperties: { type: integer } }
        reachable_only: { type: boolean }
        since: { $ref: "#/components/schemas/Time" }
        cause: { type: string, description: "The offline device that this one depends on" }
        expected: { type: boolean, description: "It is outside its opening hours" }
        incident: { $ref: "#/components/schemas/Incident" }
        maintenance: { $ref: "#/components/schemas/Maintenance" }
        site_maintenance: { $ref: "#/components/schemas/SiteMaintenance" }
        site: { type: string }
        clock_shift: { type: integer, format: int64, description: "What a hub has added to each of the device's times, because the site's clock is off" }
        model: { type: string, description: "As the config gives it. What the device itself says is in info" }
        serial: { type: string, description: "As the config gives it. What the device itself says is in info" }
        driver: { type: string }
        address: { type: string, description: "From its URL, with no query and no path of a web page" }
        mac: { type: string }
        fields: { $ref: "#/components/schemas/Fields" }
        last_known: { $ref: "#/components/schemas/LastKnown" }
        unconfirmed: { type: boolean, description: "In a list of devices: nobody has confirmed the stored state, which is in last_known" }
    Values: { type: array, maxItems: 200, items: { type: string } }
    Devices:
      type: object
      required: [devices]
      properties:
        devices: { type: array, items: { $ref: "#/components/schemas/Device" } }
        unknown_left_out: { type: integer, description: "How many devices the filter left out only because their state is unknown" }
        notices: { $ref: "#/components/schemas/Notices" }
    Receivers: { type: object, required: [receivers], properties: { receivers: { type: array, items: { $ref: "#/components/schemas/Receiver" } } } }
    Receiver:
      type: object
      required: [role, name, waiting, passed_over]
      properties:
        role: { type: string, enum: [alert, webhook, heartbeat, mqtt] }
        name: { type: string, description: "As in the config. Empty for the heartbeat and MQTT" }
        type: { type: string, description: "An alert channel's, such as slack" }
        recipient: { type: string, description: "A mail address" }
        last_success: { $ref: "#/components/schemas/Time" }
        last_error: { type: string, description: "It stays after a later success" }
        last_error_at: { $ref: "#/components/schemas/Time" }
        failing_since: { $ref: "#/components/schemas/Time" }
        next_attempt: { $ref: "#/components/schemas/Time" }
        waiting: { type: integer, format: int64, description: "The announcements or events that it is owed" }
        passed_over: { type: integer, format: int64, description: "The messages that it refused for good" }
        last_passed_over: { type: string, description: "The last one's title" }
        last_passed_over_at: { $ref: "#/components/schemas/Time" }
    LastKnown:
      type: object
      required: [state]
      properties:
        state: { $ref: "#/components/schemas/State" }
        reasons: { $ref: "#/components/schemas/Reasons" }
        detail: { type: string }
        since: { $ref: "#/components/schemas/Time" }
        cause: { type: string, description: "The offline device that this one depends on" }
        expected: { type: boolean, description: "It is outside its opening hours" }
        incident: { $ref: "#/components/schemas/Incident" }
        maintenance: { $ref: "#/components/schemas/Maintenance" }
        site_maintenance: { $ref: "#/components/schemas/SiteMaintenance" }
    Incident:
      type: object
      required: [since]
      properties: { since: { $ref: "#/components/schemas/Time" }, acks: { type: array, items: { type: object, required: [by, at], properties: { by: { type: string }, at: { $ref: "#/components/schemas/Time" } } } } }
    Maintenance:
      type: object
      required: [by, state]
      properties: { by: { type: string }, reason: { type: string }, whole_site: { type: boolean }, until: { $ref: "#/components/schemas/Time" }, state: { $ref: "#/components/schemas/State" }, reasons: { $ref: "#/components/schemas/Reasons" }, since: { $ref: "#/components/schemas/Time" } }
    Note: { type: object, required: [room], properties: { room: { type: string }, text: { type: string }, by: { type: string } } }
    Snapshot:
      type: object
      required: [epoch, seq, events, unconfirmed, site, time]
      properties:
        unconfirmed: { type: array, items: { type: string }, description: "The devices whose stored state has not been confirmed since a start or a freeze" }
        epoch: { type: string }
        seq: { type: integer, format: int64 }
        events: { type: array, items: { $ref: "#/components/schemas/Event" } }
        site: { type: string }
        time: { $ref: "#/components/schemas/Time" }
        notices: { $ref: "#/components/schemas/Notices" }
    History:
      type: object
      required: [events, more]
      properties: { events: { type: array, items: { $ref: "#/components/schemas/Event" } }, more: { type: boolean }, next: { type: integer, format: int64, description: "The next page's before" } }
    DeviceNow:
      type: object
      required: [event, last_seen, polled]
      properties: { event: { $ref: "#/components/schemas/Event" }, last_seen: { $ref: "#/components/schemas/Time" }, polled: { type: boolean }, configured: { type: boolean, description: "It is in the config, so device.remove is refused" }, unconfirmed: { type: boolean } }
    Spans:
      type: object
      required: [from, to, spans]
      properties: { from: { $ref: "#/components/schemas/Time" }, to: { $ref: "#/components/schemas/Time" }, spans: { type: array, items: { $ref: "#/components/schemas/Span" } }, simulated: { $ref: "#/components/schemas/Simulated" } }
    Span:
      type: object
      required: [from, to, bucket]
      properties: { from: { $ref: "#/components/schemas/Time" }, to: { $ref: "#/components/schemas/Time" }, bucket: { type: string, enum: [online, degraded, offline, unknown, maintenance, closed, unwatched] } }
    Uptime:
      type: object
      required: [from, to, devices, groups]
      properties:
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        timezone: { type: string, description: "The zone of the site's days, such as Europe/London or UTC+01:00" }
        simulated: { $ref: "#/components/schemas/Simulated" }
        devices: { type: array, items: { $ref: "#/components/schemas/DeviceUptime" } }
        groups: { type: array, items: { $ref: "#/components/schemas/GroupUptime" } }
    DeviceUptime:
      type: object
      required: [id, name, group, uptime, ms]
      properties:
        id: { type: string }
        name: { type: string }
        group: { type: string }
        site: { type: string }
        uptime: { type: number, nullable: true, minimum: 0, maximum: 1 }
        ms: { type: object, additionalProperties: { type: integer, format: int64 } }
    GroupUptime:
      type: object
      required: [group, uptime, ms]
      properties: { group: { type: string }, site: { type: string }, uptime: { type: number, nullable: true, minimum: 0, maximum: 1 }, ms: { type: object, additionalProperties: { type: integer, format: int64 } } }
    Simulated: { type: boolean, description: "True in the demo, whose history is made up" }
    RecordedFrom: { type: integer, format: int64, description: "Where the record begins, in Unix milliseconds. Time before it counts as nothing" }
    Lost:
      type: object
      required: [from, to, recorded_from, rows, days]
      properties:
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        timezone: { type: string }
        recorded_from: { $ref: "#/components/schemas/RecordedFrom" }
        simulated: { $ref: "#/components/schemas/Simulated" }
        rows: { type: array, description: Most lost first, items: { $ref: "#/components/schemas/LostRow" } }
        days: { type: array, items: { $ref: "#/components/schemas/LostDay" } }
    LostRow:
      type: object
      required: [site, group, lost_ms, unknown_ms, open_ms]
      properties:
        site: { type: string }
        group: { type: string, description: Empty for the whole site }
        lost_ms: { type: integer, format: int64, description: Open time with the verdict no }
        unknown_ms: { type: integer, format: int64 }
        open_ms: { type: integer, format: int64 }
    LostDay:
      type: object
      required: [date, sites, groups]
      properties: { date: { type: string, format: date }, sites: { $ref: "#/components/schemas/OpenTime" }, groups: { $ref: "#/components/schemas/OpenTime" } }
    OpenTime:
      type: object
      required: [lost_ms, unknown_ms, open_ms]
      properties: { lost_ms: { type: integer, format: int64 }, unknown_ms: { type: integer, format: int64 }, open_ms: { type: integer, format: int64 } }
    Faults:
      type: object
      required: [from, to, recorded_from, by, rows, incidents, days]
      properties:
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        timezone: { type: string }
        recorded_from: { $ref: "#/components/schemas/RecordedFrom" }
        simulated: { $ref: "#/components/schemas/Simulated" }
        by: { type: string, enum: [model, reason, device, group, site] }
        rows: { type: array, description: Worst first, items: { $ref: "#/components/schemas/FaultRow" } }
        incidents: { type: integer }
        days: { type: array, items: { $ref: "#/components/schemas/FaultDay" } }
    FaultRow:
      type: object
      required: [key, devices, incidents, offline_ms, device_months, per_device_month]
      properties:
        key: { type: string }
        name: { type: string }
        site: { type: string }
        devices: { type: integer, description: "All that the row stands for. For a reason, those that had it" }
        incidents: { type: integer }
        offline_ms: { type: integer, format: int64 }
        device_months: { type: number, description: "How long those devices were watched, in units of 30 days" }
        per_device_month: { type: number, nullable: true, description: Null under 3 device-days }
    FaultDay: { type: object, required: [date, incidents], properties: { date: { type: string, format: date }, incidents: { type: integer } } }
    Supplies:
      type: object
      required: [from, to, recorded_from, supplies]
      properties:
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        timezone: { type: string }
        recorded_from: { $ref: "#/components/schemas/RecordedFrom" }
        simulated: { $ref: "#/components/schemas/Simulated" }
        supplies: { type: array, description: Lowest first, items: { $ref: "#/components/schemas/Supply" } }
    Supply:
      type: object
      required: [device, name, group, site, supply, level, state, days_left, current]
      properties:
        device: { type: string }
        name: { type: string }
        group: { type: string }
        site: { type: string }
        supply: { type: string }
        level: { type: integer, nullable: true, minimum: 0, maximum: 100, description: Null where the device only says low or out }
        state: { type: string, enum: [low, out, ""] }
        days_left: { type: number, nullable: true, description: Null without enough history }
        current: { type: boolean, description: False if this is only the last that the device said }
    Guest: { type: object, required: [name, role], properties: { name: { type: string, minLength: 1, maxLength: 64 }, role: { $ref: "#/components/schemas/Role" }, another_device: { type: boolean, description: "The name is a colleague's, who gets a further device" }, groups: { $ref: "#/components/schemas/TokenGroups" } } }
    Invitation:
      type: object
      required: [url, qr, expires]
      properties: { url: { type: string }, qr: { type: string, description: "A PNG as a data URL" }, expires: { $ref: "#/components/schemas/Time" }, name: { type: string }, role: { $ref: "#/components/schemas/Role" }, another_device: { type: boolean }, access_expires: { $ref: "#/components/schemas/Time" }, groups: { $ref: "#/components/schemas/TokenGroups" } }
    SignIn: { type: object, required: [invitation], properties: { invitation: { type: string }, check: { type: boolean, description: "Only say whom it is for, and leave it open" } } }
    SignedIn: { type: object, required: [actor, role], properties: { token: { type: string, description: Left out only with check }, actor: { type: string }, role: { $ref: "#/components/schemas/Role" } } }
    CompanySignIn: { type: object, required: [enabled], properties: { enabled: { type: boolean }, login: { type: string } } }
    SignedOut: { type: object, required: [ended], properties: { ended: { type: boolean } } }
    Me:
      type: object
      required: [name, role, site, personal]
      properties:
        name: { type: string }
        role: { type: string, enum: [viewer, operator, admin, device] }
        site: { type: string }
        personal: { type: boolean, description: "It is one browser's own, and signing out ends it" }
        expires: { $ref: "#/components/schemas/Time" }
        devices: { type: array, items: { type: string }, description: Globs of the ids that it may report. Absent if it may report any }
        groups: { $ref: "#/components/schemas/TokenGroups" }
    Origin: { type: object, required: [allowed], properties: { allowed: { type: boolean } } }
    Mint:
      type: object
      properties: { name: { type: string, maxLength: 64, description: By default the minter's }, expires_in: { type: integer, minimum: 1, maximum: 86400, default: 900, description: Seconds }, groups: { $ref: "#/components/schemas/TokenGroups" } }
    TokenGroups: { type: array, minItems: 1, items: { type: string, minLength: 1 }, description: "Names or patterns of the only groups whose devices the token sees, in any letter case" }
    Minted: { type: object, required: [token, expires], properties: { token: { type: string }, expires: { $ref: "#/components/schemas/Time" } } }
    Names: { type: array, items: { type: string } }
    People: { type: object, required: [people, reporters], properties: { people: { type: array, items: { $ref: "#/components/schemas/Person" } }, reporters: { type: array, items: { $ref: "#/components/schemas/Person" } } } }
    Person:
      type: object
      required: [name, role, status, browsers, keys, source, revision]
      properties:
        name: { type: string }
        role: { type: string, enum: [viewer, operator, admin, device] }
        groups: { $ref: "#/components/schemas/TokenGroups" }
        sites: { $ref: "#/components/schemas/Names" }
        devices: { $ref: "#/components/schemas/Names" }
        status: { type: string, enum: [active, invited, signed_out, ended] }
        mixed: { type: boolean, description: "Their tokens differ in rights, and the widest is shown" }
        browsers: { type: integer, description: Working tokens that came from an invitation }
        keys: { type: integer, description: Other working tokens }
        since: { $ref: "#/components/schemas/Time" }
        expires: { $ref: "#/components/schemas/Time" }
        invited_by: { type: string }
        invitations: { type: array, items: { type: object, required: [role, expires], properties: { role: { $ref: "#/components/schemas/Role" }, groups: { $ref: "#/components/schemas/TokenGroups" }, by: { type: string }, expires: { $ref: "#/components/schemas/Time" } } } }
        guests: { $ref: "#/components/schemas/Names" }
        you: { type: boolean }
        company: { type: boolean, description: They signed in with a company account }
        source: { type: string, enum: [file, managed] }
        file: { type: string }
        revision: { type: string }
        manage: { type: boolean, description: "Only in a GET of one person, like the next three" }
        last_admin: { type: boolean }
        removal: { $ref: "#/components/schemas/Removal" }
        removal_keeping_invited: { $ref: "#/components/schemas/Removal" }
        withdrawn: { type: array, items: { type: string }, description: "Only after a PATCH: those whose invitations from this person have ended" }
    Rights: { type: object, properties: { role: { $ref: "#/components/schemas/Role" }, groups: { type: array, nullable: true, minItems: 1, items: { type: string }, description: Null lifts the limit }, revision: { type: string } } }
    Removal: { type: object, required: [guests, invitations], properties: { name: { type: string }, guests: { $ref: "#/components/schemas/Names" }, invitations: { $ref: "#/components/schemas/Names" }, refusal: { type: string, description: Why it would be refused } } }
    Examination:
      type: object
      required: [ok, findings, version, uptime_ms]
      properties:
        ok: { type: boolean, description: There is no failure }
        findings: { type: array, items: { type: object, required: [check, level, message], properties: { check: { type: string }, level: { type: string, enum: [ok, warning, failure] }, message: { type: string }, fix: { type: string } } } }
        version: { type: string }
        uptime_ms: { type: integer, format: int64 }
    Clients: { type: object, required: [clients], properties: { clients: { type: array, items: { $ref: "#/components/schemas/Client" } } } }
    Client:
      type: object
      required: [id, actor, role, transport, address, phase, connected_ms, cursor, lag, oldest_unacked_ms, buffered_bytes, typing_dropped, duplicates, late, gaps, status, typing]
      properties:
        id: { type: integer, format: int64 }
        actor: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        transport: { type: string }
        address: { type: string }
        phase: { type: string }
        connected_ms: { type: integer, format: int64 }
        cursor: { type: integer, format: int64 }
        lag: { type: integer, format: int64 }
        oldest_unacked_ms: { type: integer, format: int64 }
        buffered_bytes: { type: integer, format: int64 }
        typing_dropped: { type: integer, format: int64 }
        duplicates: { type: integer, format: int64 }
        late: { type: integer, format: int64 }
        gaps: { type: integer, format: int64 }
        status: { $ref: "#/components/schemas/Traffic" }
        typing: { $ref: "#/components/schemas/Traffic" }
    Traffic: { type: object, required: [bytes, messages], properties: { bytes: { type: integer, format: int64 }, messages: { type: integer, format: int64 } } }
    Gateway:
      type: object
      required: [site, version, pid, url, listen, ice_listen]
      properties: { site: { type: string }, version: { type: string }, hub: { type: boolean }, pid: { type: integer, format: int64 }, url: { type: string }, listen: { type: string }, ice_listen: { type: string }, sites_listen: { type: string }, fingerprint: { type: string } }
    Summary: { type: object, required: [title, body], properties: { title: { type: string }, body: { type: string } } }
    Drivers:
      type: object
      required: [drivers]
      properties:
        drivers: { type: array, items: { $ref: "#/components/schemas/Driver" } }
    Driver:
      type: object
      required: [scheme, usage, summary, kind, interval_ms, options]
      properties:
        scheme: { type: string }
        usage: { type: string, description: The form of its URL }
        summary: { type: string }
        kind: { type: string, description: A device's kind unless it names another }
        interval_ms: { type: integer, description: The default time between probes }
        options: { type: array, items: { $ref: "#/components/schemas/DriverOption" } }
    DriverOption:
      type: object
      required: [name, help]
      properties:
        name: { type: string }
        help: { type: string }
        default: { type: string }
        required: { type: boolean }
        secret: { type: boolean }
    AlertTest: { type: object, required: [receiver], properties: { receiver: { type: string }, error: { type: string, description: Absent if the receiver took the message } } }
    AlertTypes: { type: object, required: [types], properties: { types: { type: array, items: { $ref: "#/components/schemas/AlertType" } } } }
    AlertType:
      type: object
      required: [type, label, help, fields]
      properties:
        type: { type: string }
        label: { type: string }
        help: { type: string, description: Where to get its address or key }
        tracks_incidents: { type: boolean, description: It takes no reminder and no summary }
        fields: { type: array, items: { $ref: "#/components/schemas/AlertField" } }
    AlertField:
      type: object
      required: [key, label]
      properties:
        key: { type: string }
        label: { type: string }
        hint: { type: string }
        example: { type: string }
        shape: { type: string, enum: [list, number, lines, headers], description: Absent for one line of text }
        required: { type: boolean }
        advanced: { type: boolean }
        secret: { type: boolean }
    Backups:
      type: object
      required: [state, running, message, same_disk, backups, manage]
      properties:
        state: { type: string, enum: ["off", waiting, ok, old, failed] }
        running: { type: boolean }
        message: { type: string }
        error: { type: string, description: Why the last attempt failed }
        manage: { type: boolean, description: Whether a backup may be started over HTTP }
        folder: { type: string }
        same_disk: { type: boolean, description: The folder is on the data folder's file system }
        interval_ms: { type: integer, format: int64 }
        keep: { type: integer, format: int64 }
        last_good: { type: integer, format: int64 }
        last_attempt: { type: integer, format: int64 }
        next: { type: integer, format: int64 }
        backups: { type: array, description: Newest first, items: { $ref: "#/components/schemas/StoredBackup" } }
    StoredBackup: { type: object, required: [name, time, size], properties: { name: { type: string }, time: { type: integer, format: int64 }, size: { type: integer, format: int64 } } }
    Reloaded: { type: object, required: [devices, need_restart], properties: { devices: { type: integer, format: int64 }, need_restart: { type: array, items: { type: string } } } }
    Typing: { type: object, required: [enabled], properties: { enabled: { type: boolean, nullable: true, description: Null hands the choice back to the config } } }
    Verdict: { type: string, enum: ["no", unknown, likely, last, "yes", closed] }
    Trade: { type: object, required: [rows], properties: { rows: { type: array, items: { $ref: "#/components/schemas/TradeRow" } } } }
    TradeRow:
      type: object
      required: [site, group, verdict, since, because, headline, text]
      properties:
        site: { type: string }
        group: { type: string, description: Empty for the whole site }
        verdict: { $ref: "#/components/schemas/Verdict" }
        since: { $ref: "#/components/schemas/Time" }
        because: { type: array, maxItems: 20, items: { type: string }, description: "The ids of the devices that keep the verdict from being yes" }
        headline: { type: string, example: Stall 4 cannot take cards }
        why: { type: string, example: its only terminal has been offline }
        why_since: { $ref: "#/components/schemas/Time" }
        on_it: { type: array, maxItems: 5, items: { type: string }, description: Who has taken on one of those devices }
        text: { type: string, description: "The headline, why, for how long and who is on it, as sentences" }
    Sites:
      type: object
      required: [sites, notices, joining]
      properties:
        sites: { type: array, items: { $ref: "#/components/schemas/Site" } }
        notices: { $ref: "#/components/schemas/Notices" }
        joining: { type: boolean, description: The hub gives join codes }
    AddSites:
      type: object
      required: [sites]
      properties:
        sites: { type: array, minItems: 1, maxItems: 5000, items: { type: string } }
        replace: { type: boolean, description: Allows a site that has joined. Its credential ends when the new code is used }
        only_new: { type: boolean, description: "Skips a site that has joined or has a good code, unless it is replaced" }
        expires: { type: string, default: 7d, description: "How long the codes last, a year at most" }
        address: { type: string, description: "HOST or HOST:PORT, at which these sites reach the hub" }
        manual: { type: boolean, description: "Gives one site's credential in place of a code, for a gateway that is too old to join" }
    AddedSites:
      type: object
      required: [codes, addresses, skipped]
      properties:
        codes: { type: array, items: { $ref: "#/components/schemas/SiteCode" } }
        addresses: { type: array, items: { type: string }, description: Where the codes say that the hub is }
        skipped: { type: array, items: { $ref: "#/components/schemas/SkippedSite" } }
        manual: { $ref: "#/components/schemas/ManualUplink" }
    SiteCode: { type: object, required: [site], properties: { site: { type: string }, code: { type: string }, expires: { $ref: "#/components/schemas/Time" } } }
    SkippedSite: { type: object, required: [name, reason], properties: { row: { type: integer }, name: { type: string }, reason: { type: string } } }
    ManualUplink:
      type: object
      required: [url, user, password, stream, ca]
      properties: { url: { type: string }, user: { type: string }, password: { type: string }, stream: { type: string }, ca: { type: string, description: The text of ca_file } }
    RemovedSite: { type: object, required: [removed], properties: { removed: { type: string } } }
    Site:
      type: object
      required: [id, site, state, since]
      properties:
        id: { type: string }
        site: { type: string }
        state: { $ref: "#/components/schemas/State" }
        reasons: { $ref: "#/components/schemas/Reasons" }
        detail: { type: string }
        since: { $ref: "#/components/schemas/Time" }
        version: { type: string }
        takes_groups: { type: boolean, description: The gateway admits a user of the hub who is limited to groups }
        config: { $ref: "#/components/schemas/SiteConfigState" }
        takes_commands: { type: boolean, description: The gateway runs the commands that the hub carries to it }
        cannot:
          type: array
          description: What the gateway is too old for. Left out if there is nothing
          items: { type: string, enum: [commands, config, groups, site_maintenance] }
        site_maintenance: { $ref: "#/components/schemas/SiteMaintenance" }
        max_role: { $ref: "#/components/schemas/Role" }
        expected: { type: boolean, description: "It is offline outside its own opening hours, or during its maintenance" }
        notices: { $ref: "#/components/schemas/Notices" }
        devices: { type: object, additionalProperties: { type: integer, format: int64 } }
        verdict: { $ref: "#/components/schemas/Verdict" }
        verdict_text: { type: string, description: "The whole site's verdict as sentences" }
        groups_stopped: { type: integer, description: How many of its groups cannot trade }
        code_expires: { type: integer, format: int64, description: "When its unused join code ends or ended, in Unix milliseconds. Only an admin is told" }
    SiteConfigState:
      type: object
      required: [state, error]
      properties:
        state: { type: string, enum: [applied, pending, refused, unmanaged] }
        error: { type: string, description: "Why it is refused or held up, or why the hub has no current copy of its own config. Otherwise empty" }
    SiteConfigs: { type: object, required: [configs], properties: { configs: { type: array, items: { $ref: "#/components/schemas/SiteConfigFile" } } } }
    SiteConfigFile:
      type: object
      required: [name, sites, first, revision, updated, by, counts]
      properties:
        name: { type: string }
        sites: { type: array, items: { type: string }, description: Globs }
        first: { type: array, items: { type: string }, description: The sites of a trial }
        revision: { type: string }
        updated: { $ref: "#/components/schemas/Time" }
        by: { type: string }
        counts: { type: object, description: Its targets by state, additionalProperties: { type: integer } }
        text: { type: string, nullable: true, description: "Not in the list, and null if it holds a secret" }
        targets: { type: array, description: Not in the list, items: { $ref: "#/components/schemas/SiteConfigTarget" } }
    SiteConfigTarget:
      type: object
      description: A site that is to have the file, or has yet to lose it
      required: [site, state, error]
      properties:
        site: { type: string }
        state: { type: string, enum: [applied, pending, refused, unmanaged, waiting] }
        error: { type: string }
    NewSiteConfig:
      type: object
      required: [sites]
      properties:
        text: { type: string, description: "TOML of up to 1 MiB. Left out, the latest is kept" }
        sites: { type: array, minItems: 1, maxItems: 1000, items: { type: string }, description: Globs }
        first: { type: string, description: "Starts a trial at a number of those sites, or at those that match these globs, with commas between" }
        revision: { type: string, description: As If-Match }
    WithdrawnSiteConfig: { type: object, required: [withdrawn], properties: { withdrawn: { type: string } } }
    CancelledSiteConfig: { oneOf: [{ $ref: "#/components/schemas/SiteConfigFile" }, { $ref: "#/components/schemas/WithdrawnSiteConfig" }] }
    ICEServers: { type: object, required: [ice_servers], properties: { ice_servers: { type: array, items: { $ref: "#/components/schemas/ICEServer" } } } }
    ICEServer: { type: object, required: [urls], properties: { urls: { type: array, items: { type: string } }, username: { type: string }, credential: { type: string } } }
    Forgotten: { type: object, required: [forgotten], properties: { forgotten: { type: string } } }
    SiteMaintenance:
      type: object
      description: Present while the whole site is in maintenance
      required: [by, until]
      properties:
        by: { type: string }
        reason: { type: string }
        until: { $ref: "#/components/schemas/Time" }
