"""An attached catalog in the page's tree."""

from playwright.sync_api import expect

import warre
from support.fake_metastore import fake_metastore
from support.lakes import HiveLake, Storage


def test_the_tree_opens_level_by_level(page, warehouse):
    with fake_metastore() as metastore, warre.connect(warehouse) as operator:
        HiveLake(metastore.url, "sales").add_table("orders", Storage("total int", "/orders"))
        operator.execute(f"ATTACH '{metastore.url}' AS lake")
        try:
            page.reload()
            for key in ("lake", "lake.sales", "`lake`.`sales`.`orders`"):
                page.locator(f"summary[data-key='{key}']").click()
            expect(page.locator("#catalog .column span")).to_have_text(["total"])
        finally:
            operator.execute("DETACH lake")
