groups:
  web:
    agents:
    - id: lead
repositories:
  acme/widgets:
    check: 'true'
roles:
  reviewer:
    description: Reads the changes and says what is wrong.
    policy:
      workspace: read
schedules:
  tidy:
    cron: 0 0 29 2 *
    group: web
    request: Tidy up.
services:
  lab:
    command: sleep 600
