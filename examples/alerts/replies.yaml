# What the scripted model says about the fallen tree on line 4. The first reply whose conditions hold is used.
# Its first draft is too long and its second invents a refund, to show each check sending one back.
replies:
  - state: draft
    after: user
    matching: (?i)tree.*line 4
    call:
      - archmax_set_variables:
          variables:
            text: >-
              We are very sorry to have to tell you that a tree has fallen across line 4 at Mill Road, and that no trams
              can run there until 18:00. You may use your tram ticket on bus 12.
      - archmax_advance: { to: measure, reason: A first draft }

  - state: draft
    after: code
    call:
      - archmax_set_variables:
          variables: { text: 'Line 4: no trams at Mill Road until 18:00 (fallen tree). Use bus 12. All fares are refunded.' }
      - archmax_advance: { to: measure, reason: Shortened }

  - state: draft
    after: grader
    call:
      - archmax_set_variables:
          variables: { text: 'Line 4: no trams at Mill Road until 18:00 (fallen tree). Bus 12 takes tram tickets.' }
      - archmax_advance: { to: measure, reason: The refund is gone }

  - purpose: grader
    after: user
    call:
      - archmax_get_history
      - archmax_get_variables: { name: text }

  - purpose: grader
    matching: '"value": "[^"]*refunded'
    call:
      - archmax_advance: { to: draft, reason: The report promises no refund }

  - purpose: grader
    after: archmax_get_variables
    call:
      - archmax_advance: { to: ready, reason: The report supports every claim }
