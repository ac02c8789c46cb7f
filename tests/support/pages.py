"""What a user does on a page."""

from playwright.sync_api import expect


def paste(page, target, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    target.click()
    page.keyboard.press("ControlOrMeta+V")


def download(within, button, folder):
    with getattr(within, "page", within).expect_download() as started:
        within.get_by_role("button", name=button).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def upload(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


CHART = ".hp-result .hp-chart svg"


def opened(page, server, name):
    page.goto(server.link)
    page.get_by_role("heading", name=name).click()
    expect(page.locator(CHART).first).to_be_in_viewport(ratio=0.95, timeout=120_000)
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_in(page, label, value):
    box = page.get_by_label(label, exact=True).locator("visible=true").first
    box.fill(str(value))
    box.press("Enter")
