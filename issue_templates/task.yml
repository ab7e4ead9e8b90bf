name: Task for the crew
description: Have a coding agent work on something. Only this repository's operators can start one.
labels: [crew]
body:
  # First, so that an unclosed code fence further down cannot swallow the command.
  - type: dropdown
    id: start
    attributes:
      label: Start
      options:
        - /crew do the task below
        - Later, when I comment
      default: 0
    validations:
      required: true
  - type: textarea
    id: task
    attributes:
      label: Task
      description: What should change, and why?
      placeholder: Add a JSON flag to the list command, so that scripts can read its output.
    validations:
      required: true
  - type: textarea
    id: done
    attributes:
      label: Done when
      description: How can the agent check its work?
      placeholder: The tests pass, and the README shows the flag.
