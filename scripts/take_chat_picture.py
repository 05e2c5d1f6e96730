"""Takes docs/chat.png from the real chat page: scripts/run python -m scripts.take_chat_picture

The bookshop is served in guided mode. The tests' stand-in reads the request, and the runtime replies.
"""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

import charter
from charter.policy import ModelConfig, Policy
from charter.serving.access import Access
from charter.serving.app import create_app
from charter.serving.settings import Settings
from tests.support.reader import StandInReader
from tests.support.served import HOST_TOKEN, Client, in_thread

PICTURE = Path(__file__).parents[1] / "docs" / "chat.png"
WIDTH = 700


def photograph(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 900})
        page.goto(url)
        page.get_by_role("textbox").fill("I changed my mind about an order. Can you cancel it?")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Pocket Star Charts").click()
        page.get_by_role("button", name="Send selection").click()
        expect(page.get_by_role("button", name="Confirm")).to_be_enabled()
        bottom = page.locator("#log").evaluate("log => log.getBoundingClientRect().bottom")
        crop = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 20}
        page.screenshot(path=PICTURE, clip=crop, animations="disabled")


def main() -> None:
    reader = StandInReader(wants={"cancel": "Cancel"}, options={"changed my mind": "changed mind"})
    policy = Policy(model=ModelConfig(name=reader.name, mode="guided"))
    with TemporaryDirectory() as folder:
        settings = Settings(store=f"{folder}/shop.db", access=Access(token=HOST_TOKEN))
        app = create_app(charter.load("bookshop"), policy, settings, models=[reader])
        with in_thread(app) as url, Client(url, HOST_TOKEN) as host:
            photograph(f"{url}/#{host.begin(customer_id='elif').token}")


if __name__ == "__main__":
    main()
