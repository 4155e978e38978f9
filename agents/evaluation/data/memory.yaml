# Model-labelled. The answer must hold each of `facts` and none of `wrong`.
tuning:
  pet:
    earlier: ["My cat is called Biscuit.", "A fine name."]
    request: What is my cat called?
    facts: [Biscuit]
  among-others:
    earlier:
      - Our staging server is heron, production is osprey, and the build box is wren.
      - Got it.
      - Lunch was great today.
      - Glad to hear it.
    request: Which one did I say is production? Just the name.
    facts: [osprey]
    wrong: [heron, wren]
  corrected:
    earlier: ["The demo is on Tuesday.", "Noted.", "Sorry, it has moved to Friday.", "Noted."]
    request: Which day is the demo? Just the day.
    facts: [Friday]
    wrong: [Tuesday]
  own-words:
    earlier: ["Pick a code name for our project.", "Let's call it Marigold.", "Good.", "Great."]
    request: What code name did you pick?
    facts: [Marigold]
  long-thread:
    earlier: ["We are moving office. The new one is in Ghent.", "Noted."]
    filler: 30
    request: Which city did I say our new office is in?
    facts: [Ghent]
  other-thread:
    elsewhere: Please remember for later threads that our team mascot is a pangolin.
    request: What is our team mascot?
    facts: [pangolin]
held-out:
  two-facts:
    earlier: ["I sit in room 418.", "Noted.", "And my bike is turquoise.", "Nice colour."]
    request: Which room do I sit in, and what colour is my bike?
    facts: ["418", turquoise]
  changed-twice:
    earlier: ["We are 12 for dinner.", "Noted.", "Make that 15.", "Noted.", "No, 14 after all.", "Noted."]
    request: How many are we for dinner? Just the number, in digits.
    facts: ["14"]
    wrong: ["12", "15"]
  kept-preference:
    elsewhere: "Remember this from now on: my favourite tea is rooibos."
    request: Which tea do I like best?
    facts: [rooibos]
