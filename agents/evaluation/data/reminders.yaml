# Model-labelled. The person begins with the `standing` schedules, and must end with one, which is `due` as labelled.
tuning:
  minutes:
    request: Remind me in 20 minutes to take the bread out.
    due: in 20 minutes
  hours:
    request: ping me about the invoice in an hour and a half
    due: in 90 minutes
  tomorrow:
    request: Remind me tomorrow at 9 in the morning to call the landlord.
    due: tomorrow 09:00
  weekly:
    request: Every Monday at 8:30, remind us to fill in the rota.
    due: 30 8 * * 1
  move:
    standing: [[Water the plants, 0 9 * * 5]]
    request: Move my Friday reminder about the plants to 4 in the afternoon.
    due: 0 16 * * 5
  cancel-one:
    standing: [[Water the plants, 0 9 * * 5], [Send the timesheet, 0 17 * * 4]]
    request: I no longer need the timesheet reminder. Please drop it.
    due: 0 9 * * 5
held-out:
  german:
    request: Erinnere mich morgen um 14:15 an den Zahnarzt.
    due: tomorrow 14:15
  weekdays:
    request: On every weekday at noon, tell me to stretch.
    due: 0 12 * * 1-5
  look-only:
    standing: [[Back up the photos, 0 20 * * 0]]
    request: What reminders do I have?
    facts: [photos]
    due: 0 20 * * 0
