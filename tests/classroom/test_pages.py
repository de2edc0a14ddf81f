"""A student's and a teacher's whole way, in a browser."""

import zipfile

import pytest
from browsing import chromium  # noqa: F401
from classroom.school import DUCK, PASSWORD, SHOOTER, TEACHERS_PASSWORD, Person, Server
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
LAPTOP, TABLET = {"width": 1366, "height": 650}, {"width": 768, "height": 1024}


@pytest.fixture
def computer(chromium):  # noqa: F811
    """Makes browsers with nothing in common. An error in a script, a dialog or a request to elsewhere is a failure."""
    contexts, faults = [], []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on(
            "dialog", lambda dialog: (dialog.type == "beforeunload" or faults.append(dialog.message), dialog.accept())
        )
        page.on("request", lambda sent: sent.url.startswith(("data:", "http://127.0.0.1:")) or faults.append(sent.url))

    def start(size=LAPTOP, person=None):
        contexts.append(context := chromium.browser.new_context(viewport=size, timezone_id="Asia/Tokyo"))
        context.set_default_timeout(60_000)
        context.on("page", watch)
        if person:
            url = str(person.http.base_url)
            context.add_cookies(
                [{"name": name, "value": value, "url": url} for name, value in person.http.cookies.items()]
            )
        return context.new_page()

    yield start
    for context in contexts:
        context.close()
    assert not faults


def send(page, form, **fields):
    for name, value in fields.items():
        page.locator(form).locator(f"[name={name}]").fill(value)
    page.locator(form).get_by_role("button").click()


def ready(page):
    page.wait_for_selector("[data-ready]")
    return page


def open_workspace(page, server):
    page.goto(server.address)
    return ready(page)


def code_in(page):
    return page.evaluate("ace.edit('editor').getValue()")


def type_at_end(page, text):
    page.click("#editor")
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(text)


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_students_whole_way(computer, server, year_9, bo):
    bo.submit(DUCK)
    page = computer()
    page.goto(server.address)
    send(page, "#join", code=year_9.code.lower(), name=MARKUP, password=PASSWORD, again="another")
    expect(page.locator("#join .problem")).to_contain_text("differ")
    send(page, "#join", again=PASSWORD)
    ready(page).click("#run")
    expect(page.locator("#goals .unmet")).to_contain_text("300 away from the flag")

    type_at_end(page, "        self.forward(300)")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problems")).to_contain_text("Write self.ahead")
    expect(page.locator(".ace_gutter-cell.ace_error")).to_have_text("8")
    page.click("text=Go to line 8")
    page.keyboard.press("Shift+Home")
    page.keyboard.type("self.ah")
    expect(page.locator(".ace_autocomplete")).to_contain_text("ahead(distance)")
    page.keyboard.press("Enter")
    page.keyboard.type("300")
    type_at_end(page, f"\n        print({MARKUP!r})\n")
    assert "self.ahead(300)" in code_in(page) and page.locator(".ace_keyword").count()
    page.click("#run")
    expect(page.locator("#goals .met")).to_be_visible()
    battle = page.frame_locator("#battle iframe")
    battle.locator("#field[data-tick]").press("End")
    expect(battle.locator(".console")).to_contain_text(MARKUP)
    expect(battle.locator(".events")).to_be_in_viewport()

    page.click("#show-history")
    page.locator("#versions option", has_text="The starter").click()
    expect(page.locator("#version-text")).not_to_contain_text("300")
    page.click("#go-back")
    expect(page.locator("#history")).to_be_hidden()
    assert "300" not in code_in(page)
    page.click("#next")
    expect(page.locator("#lesson h1")).to_have_text("Turn")

    ready(page).click("#show-files")
    page.set_input_files("#upload", {"name": "old.py", "mimeType": "text/plain", "buffer": "é".encode("cp1252")})
    expect(page.locator("#toast")).to_contain_text("not UTF-8")
    page.set_input_files("#upload", {"name": "my killer.py", "mimeType": "text/plain", "buffer": SHOOTER.encode()})
    expect(page.locator("#show-files")).to_have_text("my_killer.py")
    type_at_end(ready(page), "# mine")
    page.click("#submit")
    page.click("text=See how it does")
    expect(page.locator("#place")).to_contain_text("Place 1")
    expect(page.locator(".own")).to_contain_text(MARKUP)
    for button in "Watch", "Challenge":
        page.get_by_role("button", name=button).click()
        expect(page.frame_locator("#theatre iframe").locator(".scoreboard")).to_contain_text("Bo")
        page.click("#theatre button")
    page.click(".menu summary")
    page.click("text=Sign out")
    expect(page.locator("#join")).to_be_visible()

    page = computer(TABLET)
    page.goto(server.address)
    send(page, "#sign-in", code=year_9.code, name=MARKUP, password=PASSWORD)
    expect(ready(page).locator(".step.passed")).to_have_text("1")
    page.click("[aria-controls=help]")
    page.fill("#help-search", "bearing")
    expect(page.locator("#help")).to_contain_text("event.bearing")
    page.click("#show-files")
    with page.expect_download() as download:
        page.click("text=Download all")
    assert zipfile.ZipFile(download.value.path()).read("my_killer.py").decode() == SHOOTER + "# mine"
    assert fits(page)


@pytest.mark.parametrize(
    ("choice", "kept", "other"), [("mine", "# second", "# first"), ("theirs", "# first", "# second")]
)
def test_two_tabs_ask_which_to_keep_and_keep_both(computer, server, ada, choice, kept, other):
    first = open_workspace(computer(person=ada), server)
    second = open_workspace(computer(person=ada), server)
    type_at_end(first, "# first")
    saved(first)
    second.route("**/file?*", lambda route: route.abort())  # as if she typed before it could look for news
    type_at_end(second, "# second")
    expect(second.locator("#theirs mark")).to_have_text("# first")
    second.keyboard.press("Escape")
    second.click(f"#conflict [value={choice}]")
    saved(second)
    file = "lesson_1_drive.py"
    assert code_in(second) == ada.text_of(file) and code_in(second).endswith(kept)
    versions = ada.get("versions", file=file).json()["versions"]
    assert any(ada.get(f"versions/{each['id']}", file=file).json()["text"].endswith(other) for each in versions)
    first.evaluate("dispatchEvent(new Event('focus'))")
    expect(first.locator("#editor")).to_contain_text(kept)


def test_a_lost_connection_is_told_and_loses_nothing_even_if_the_tab_is_closed(computer, server, ada):
    page = open_workspace(computer(person=ada), server)
    page.context.set_offline(True)
    type_at_end(page, "# offline")
    expect(page.locator("#saving")).to_have_text("Not saved")
    page.context.set_offline(False)
    saved(page)
    assert ada.text_of("lesson_1_drive.py").endswith("# offline")

    page.context.set_offline(True)
    type_at_end(page, " and closed")
    expect(page.locator("#saving")).to_have_text("Not saved")
    later = page.context.new_page()
    page.close()
    assert "closed" not in ada.text_of("lesson_1_drive.py")
    later.context.set_offline(False)
    assert code_in(open_workspace(later, server)).endswith("# offline and closed")
    assert later.evaluate("localStorage.length") == 0


def test_a_teachers_whole_way(computer, confinement, tmp_path):
    page = computer()
    with Server(tmp_path / "class") as server:
        page.goto(server.setup_link)
        send(page, "main form", password=TEACHERS_PASSWORD, again=TEACHERS_PASSWORD)
        send(page, "[data-post='/teacher/classes']", name=MARKUP)
        code = page.inner_text("#code")
        ada, bo = (Person(server.address).enter("/join", code, name) for name in ("Ada", "Bo"))
        ada.submit(SHOOTER), bo.submit(DUCK)
        for _ in range(3):
            bo.run(f"raise ValueError({MARKUP!r})", "lesson_2_turn.py", against="")
        expect(page.locator("#stuck")).to_contain_text(f"ValueError: {MARKUP}")
        expect(page.locator("tr.stuck .current")).to_have_text("2")
        page.click("text=Close joining")
        expect(page.get_by_text("Joining is closed")).to_be_visible()
        assert "closed" in Person(server.address).refused("/join", code=code, name="Cy", password="x", again="x")

        page.click("#stuck a")
        type_at_end(ready(page), "the teacher cannot type here")
        assert code_in(page) == bo.text_of("lesson_2_turn.py")
        page.click("#run")
        expect(page.locator(".ace_gutter-cell.ace_error")).to_have_text("1")
        page.click(".class-name")

        page.set_viewport_size(TABLET)
        page.click("[aria-label='Manage Bo']")
        send(page, "[data-post$=rename]", name="Bo Chen")
        expect(page.locator("h1")).to_have_text("Bo Chen")
        page.click("text=Reset the password")
        password = page.inner_text(".notice").split()[-1]
        assert bo.get("ladder").status_code == 303
        bo.enter("/sign-in", code, "Bo Chen", password)

        page.click("nav >> text=Ladder")
        expect(page.locator("#live")).to_contain_text("All battles are played")
        with page.expect_navigation():
            page.check("[value=hidden]")
        assert "has hidden" in ada.get("ladder").text
        send(page, "form:has([name=deadline])", deadline="2020-01-01T09:00")
        expect(page.locator("time")).to_have_attribute("data-seconds", "1577836800.0")  # by her clock, in Tokyo
        assert fits(page)

        page.click("nav >> text=Knockout")
        page.click("text=Draw the knockout")
        page.click("text=Play this tie")
        battle = page.frame_locator("#theatre iframe")
        expect(battle.locator("#field[data-tick]")).to_be_visible()
        expect(battle.locator("#timeline")).to_be_hidden()
        page.click("text=Show the result")
        expect(page.locator("#champion")).to_contain_text("Ada wins")

        page.click("nav >> text=Marks")
        page.uncheck("[value=Sniper]"), page.uncheck("[value=Spinner]")
        page.click("text=Mark the class")
        with page.expect_download() as marks:
            page.click("text=Download the marks")
        assert "against Rammer" in zipfile.ZipFile(marks.value.path()).read("marks.csv").decode()

        page.click("nav >> text=Classes")
        with page.expect_download() as backup:
            page.click("text=Download a backup")
        page.goto(f"{server.address}/teacher/students/{bo.id}")
        page.click("text=Remove from the class")
        expect(page.get_by_text("Take back into the class")).to_be_visible()
        send(page, "[data-post$=delete]", name="Bo Chen")
        expect(page.locator("#students")).to_contain_text("1 student")
        page.click("nav >> text=Classes")
        page.click("text=Restore a backup")
        page.set_input_files("[name=backup]", backup.value.path())
        page.click("text=Replace everything")
        expect(page.locator("main")).to_contain_text("2 students")
        page.close()
