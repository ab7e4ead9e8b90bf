name: Research for the crew
description: Have a coding agent look into a question and report. Only this repository's operators can start one.
body:
  # The choices come first: only the opening fields are read as choices.
  - type: dropdown
    id: start
    attributes:
      label: Start
      options:
        - /crew research the question below and report, without changing the code
        - Later, when I give a command
      default: 0
    validations:
      required: true
  - type: input
    id: repository
    attributes:
      label: Repository
      description: In the control repository, the one to work on, as `owner/name`. Leave it empty for this one.
  - type: input
    id: role
    attributes:
      label: Role
      description: The role of the agent, from `config.yaml`. Leave it empty for the default.
  - type: input
    id: target
    attributes:
      label: Target
      description: The CLI and model that it runs on. Leave it empty for the role's, or else the default.
  - type: textarea
    id: question
    attributes:
      label: Question
      description: What do you want to know, and what will you decide with it?
      placeholder: Why does the import take a minute, and what would halve that?
    validations:
      required: true
  - type: textarea
    id: leads
    attributes:
      label: Where to look
      description: Files, links, or what you have already ruled out.
      placeholder: Start with the parser. The disk is not the cause.
