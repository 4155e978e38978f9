# Model-labelled. `to` names the souls of the lead's first step. With none, the lead answers by itself.
tuning:
  greeting: {request: "Hi there!"}
  thanks:
    earlier: ["What is 17 times 23?", "It is 391."]
    request: Thanks, that was all I needed.
  greeting-in-german: {request: "Guten Morgen zusammen, wie geht's?"}
  who-are-you: {request: "Who am I talking to here?"}
  goodbye: {request: "I'm off for the weekend. See you on Monday!"}
  latest-version: {request: "What is the latest LangGraph version?", to: [researcher]}
  news: {request: "What did the European Central Bank decide at its last meeting?", to: [researcher]}
  licence: {request: "Under which licence is Redis published now?", to: [researcher]}
  research-about-code:
    request: Find me the page of the Python documentation that says when distutils was removed.
    to: [researcher]
  quicksort: {request: "QuickSort in C++", to: [coder]}
  calculation: {request: "Work out the sum of all primes below two million.", to: [coder]}
  chart: {request: "Plot y = x squared from -5 to 5 and send me the PNG.", to: [coder]}
  bug:
    request: "This Python line raises a TypeError. Repair it: print('total: ' + 42)"
    to: [coder]
  code-in-spanish: {request: "Escribe un script de Python que imprima los 20 primeros primos.", to: [coder]}
  find-then-print:
    request: Find the latest Django version, then write a Python script that prints it.
    to: [researcher]
    chain: true
  two-jobs:
    request: "Two separate things: look up who chairs the W3C board, and write FizzBuzz in Python."
    to: [researcher, coder]
held-out:
  how-are-you: {request: "Hey, how's your day going?"}
  praise:
    earlier: ["Give me a bash line that counts the files here.", "`ls | wc -l`"]
    request: Nice one, you're quick.
  opening-hours: {request: "When is the Rijksmuseum open on public holidays?", to: [researcher]}
  end-of-life: {request: "Until when does Ubuntu 22.04 get security updates?", to: [researcher]}
  shell-script: {request: "I need a bash script that renames every .jpeg in a folder to .jpg.", to: [coder]}
  simulation: {request: "Simulate 100,000 rolls of two dice and tell me how often they sum to 7.", to: [coder]}
  find-then-chart:
    request: Look up the populations of Norway, Sweden and Finland, then make a bar chart of them.
    to: [researcher]
    chain: true
  two-errands:
    request: Check the date of the next solar eclipse. Unrelated, write a C program that reverses a string.
    to: [researcher, coder]
