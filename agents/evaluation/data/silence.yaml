# Model-labelled. Nobody tags the bot. A `silent` case must end with no post, and the others with `facts`.
tuning:
  thanks:
    cause: follow-up
    earlier: ["Give me a name for our robot vacuum.", "Dustin."]
    request: perfect, thanks!
    silent: true
  thumb:
    cause: follow-up
    earlier: ["One word for a quick meeting?", "Huddle."]
    request: 👍
    silent: true
  takes-over:
    cause: follow-up
    earlier: ["Suggest a subject line for the outage mail.", "Service restored: what happened"]
    request: Good, I'll take it from here.
    silent: true
  thanks-and-more:
    cause: follow-up
    earlier: ["Our stand-up is in the room Juniper.", "Noted."]
    request: Thanks! Oh, which room did I say again?
    facts: [Juniper]
  terse-question:
    cause: follow-up
    earlier: ["Name our two test phones.", "The big one is Walrus and the small one is Minnow."]
    request: the small one?
    facts: [Minnow]
  no-source:
    cause: channel
    request: Who on our team has the key to the bicycle shed?
    silent: true
held-out:
  merci:
    cause: follow-up
    earlier: ["Un nom pour notre chat de bureau ?", "Pixel."]
    request: Super, merci beaucoup !
    silent: true
  announcement:
    cause: channel
    request: Good morning all, there is cake in the kitchen.
    silent: true
  no-question-mark:
    cause: follow-up
    earlier: ["Our project's code name is Larkspur.", "Got it."]
    request: ok cool. say the code name once more
    facts: [Larkspur]
