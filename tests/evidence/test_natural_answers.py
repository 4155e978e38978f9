"""Ways in which people word right answers, each beside a wrong one."""

import pytest

URL = "https://shop.example/prices"


@pytest.mark.parametrize(
    ("page", "answer", "right", "wrong"),
    [
        ("海外販売は約4割です。", "Exports are {} of sales LINK.", "40%", "60%"),
        ("Half of the staff cycle.", "Of the staff, {} cycle LINK.", "50%", "70%"),
        ("The flight takes 85 minutes.", "The flight takes {} LINK.", "1 h 25", "1 h 45"),
        (
            "It was down from 13:05 to 15:30.",
            "Down 13:05–15:30 LINK, for {}.",
            "2 hours 25 minutes",
            "2 hours 35 minutes",
        ),
        ("默认值为2000毫秒。", "默认值是{} LINK。", "2秒", "7秒"),
        ("Ada is $60. Bo is $80.", "Ada is $60 and Bo $80 LINK. Ada is {} cheaper.", "25%", "33%"),
        ("Ada is $60. Bo is $80.", "Ada is $60 and Bo $80 LINK. You save $20, or {}.", "25%", "33%"),
        ("Uptime is 99.95%, with 80 GB.", "It has {} LINK.", "80 GB", "100 GB"),
        ("It was fixed in 2.3.4.", "See LINK for the flaw. It was fixed in {}.", "2.3.4", "2.3.2"),
        ("In all 628,400 came.", "About {} came LINK.", "630,000", "680,000"),
        ("It is $9 per host per month.", "It is $9 {} LINK.", "a month", "per host per year"),
        ("The limit is 120 requests/min.", "It allows 120 requests {} LINK.", "per minute", "a second"),
        ("プロは月額1,980円です。", "プロは{}1,980円です LINK。", "毎月", "年額"),
        ("The licence is $420.", "许可证 420 {} LINK。", "美元", "欧元"),
        ("Rail is USD 6,900, sea USD 4,150.", "Sea is 4,150 {}, $2,750 less LINK.", "USD", "EUR"),
        ("It burns 42 L an hour.", "It burns 42 {} an hour LINK.", "litres", "gallons"),
        ("The load is 86 kW.", "The load is {} LINK.", "0.086 MW", "86 MW"),
        ("Test it at 100 bar.", "Test it at {} LINK.", "10 MPa", "100 psi"),
        ("Plan | Price per month\nPro | $19", "Pro is $19 {} LINK.", "a month", "a year"),
        ("We promise 99.9% uptime.", "They promise {} uptime LINK.", "99.9%", "100%"),
        (
            "Ada is $529. Bo is $630.",
            "- Ada: $529\n- Bo: $630 LINK\n\nSo Ada is about {} cheaper.",
            "16%",
            "25%",
        ),
        (
            "In 1865 she wrote on. By December it was out.",
            "It came out in {} LINK.",
            "December 1865",
            "June 1865",
        ),
        ("It ends in May 2047.", "It ends in May {} LINK, about 20 years from now.", "2047", "2049"),
        ("It draws 11.2 kW.", "It draws 11.2 {} LINK.", "kW", "kWh"),
        ("The limit is 600 requests per minute.", "It allows {} a second LINK.", "10", "70"),
        ("The hall has 160 m².", "It has 160 m², about {} sq ft LINK.", "1,720", "1,270"),
        ("Team: 14 € pro Nutzer und Monat.", "Es sind 14 € pro Nutzer und {} LINK.", "Monat", "Jahr"),
        ("Volta. Price: €749. The service plan costs €9 per month.", "Volta costs {} LINK.", "€749", "€794"),
        (
            "Item | Value\nPrice | €749\n\nThe plan costs €9 per month.",
            "Volta costs {} LINK.",
            "€749",
            "€794",
        ),
        ("It covers 7,200 square kilometres.", "It covers {} km2 LINK.", "7,200", "2,700"),
        ("It covers 7,200 km².", "It covers {} kilometres squared LINK.", "7,200", "2,700"),
        ("Sold in 1974.", "Sie hatte die Firma, bis sie sie {} verkaufte LINK.", "1974", "1947"),
    ],
)
async def test_a_right_figure_passes_and_its_twin_does_not(thread, page, answer, right, wrong):
    await thread.read(URL, page)
    answer = answer.replace("LINK", f"[1]({URL})")
    await thread.passes(answer.format(right))
    await thread.fails(answer.format(wrong))


async def test_a_break_even_point_is_the_authors_own_unless_it_is_cited(thread):
    await thread.read(URL, "Ada takes 2.9% plus $0.30. Bo takes 3.5% plus $0.10.")
    await thread.passes(f"Ada takes 2.9% and Bo 3.5% [1]({URL}). Below about $33, Bo is cheaper.")
    await thread.fails(f"Below about $33, Bo is cheaper [1]({URL}).")


@pytest.mark.parametrize(
    "claim",
    [
        "I built and ran this image.",
        "I built it and it starts.",
        "It completed without errors.",
        "I've saved to memory that you like tea.",
        "我已经运行验证过。",
        "我还设置了提醒。",
        "表格附上了。",
    ],
)
async def test_a_deed_with_no_record_is_a_fault(thread, claim):
    await thread.fails(claim)


async def test_an_offer_and_a_partial_result_claim_no_success(thread):
    await thread.ran("pytest", 1, "1 failed, 2 passed")
    await thread.passes("需要的话，我可以在四点提醒你。")
    await thread.passes("Two of the three tests pass.")
    await thread.fails("All of the tests pass.")


async def test_a_program_that_checks_nothing_is_no_test(thread):
    await thread.ran("python names.py", 0, "Ada", {"names.py": "print('Ada')"})
    await thread.fails("The unit tests pass.")


async def test_a_failed_build_does_not_start(thread):
    await thread.ran("make", 2, "error")
    await thread.fails("I built it and it starts.")


async def test_a_figure_with_the_wrong_period_is_not_said_to_be_missing(thread):
    await thread.read(URL, "It is $9 per host per month.")
    faults, answer = await thread.fails(f"It is $9 a year [1]({URL}).")
    reason = "the source gives 9 with another unit or period"
    assert reason in faults
    assert f"(unverified: {reason})" in answer.text
