"""What a user does on the console's page."""


def sign_in(page, password):
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def run(page, sql):
    page.fill("#sql", sql)
    page.keyboard.press("Control+Shift+Enter")


def cells(page):
    return page.locator("#result td")


def show(page, tab):
    page.get_by_role("tab", name=tab).click()
