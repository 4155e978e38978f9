# Model-labelled. The team never sees `asserts`, and each of them follows from the request.
tuning:
  clamp:
    request: Write a Python function clamp(x, low, high) that limits x to the range from low to high.
    function: clamp
    asserts: |
      assert clamp(5, 0, 10) == 5
      assert clamp(-1, 0, 10) == 0
      assert clamp(11, 0, 10) == 10
      assert clamp(-2.5, -3, -3) == -3
  leap-year:
    request: Write a Python function is_leap(year) for the Gregorian calendar.
    function: is_leap
    asserts: |
      assert is_leap(2024) and is_leap(2000)
      assert not is_leap(2023)
      assert not is_leap(1900)
  unique:
    request: Write a Python function unique(items) that returns a list without repeats, in first-seen order.
    function: unique
    asserts: |
      assert unique([3, 1, 3, 2, 1]) == [3, 1, 2]
      assert unique(["b", "a", "b"]) == ["b", "a"]
      assert unique([]) == []
  brackets:
    request: >-
      Write a Python function balanced(text) that says whether its (), [] and {} nest properly.
      Other characters do not count.
    function: balanced
    asserts: |
      assert balanced("f(a[0], {b})") and balanced("")
      assert not balanced("([)]")
      assert not balanced(")(")
      assert not balanced("((")
  duration:
    request: >-
      Write a Python function seconds(text) that turns a duration such as "1h30m15s" into seconds.
      Each of the three parts is optional. Return None for empty or malformed text.
    function: seconds
    asserts: |
      assert seconds("1h30m15s") == 5415
      assert seconds("2h5s") == 7205
      assert seconds("0s") == 0
      assert seconds("") is None
      assert seconds("10") is None
      assert seconds("5m and more") is None
  ranges:
    request: >-
      Write a Python function ranges(numbers) that writes page numbers compactly: [5, 1, 2, 3] gives "1-3,5".
      Repeats count once, and two in a row are a range too.
    function: ranges
    asserts: |
      assert ranges([5, 1, 2, 3]) == "1-3,5"
      assert ranges([10, 9, 9, 7]) == "7,9-10"
      assert ranges([4]) == "4"
      assert ranges([]) == ""
held-out:
  median:
    request: Write a Python function median(numbers) for a non-empty list. It must not change the list.
    function: median
    asserts: |
      assert median([3, 1, 2]) == 2
      assert median([4, 1, 3, 2]) == 2.5
      numbers = [9, 1, 5]
      assert median(numbers) == 5 and numbers == [9, 1, 5]
  roman:
    request: Write a Python function roman(n) that gives the Roman numeral, in capitals, for 1 to 3999.
    function: roman
    asserts: |
      assert roman(4) == "IV"
      assert roman(49) == "XLIX"
      assert roman(1994) == "MCMXCIV"
      assert roman(3999) == "MMMCMXCIX"
  split-bill:
    request: >-
      Write a Python function shares(cents, people) that splits an amount into a list of whole cents
      that differ by one at most, larger shares first.
    function: shares
    asserts: |
      assert shares(100, 3) == [34, 33, 33]
      assert shares(2, 4) == [1, 1, 0, 0]
      assert shares(0, 2) == [0, 0]
      assert sum(shares(10**18 + 1, 7)) == 10**18 + 1
