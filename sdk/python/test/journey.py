"""sdk/clients_test.go runs this against the installed package and a real server.

The TypeScript journey takes the same steps.
"""

import os
import tempfile
import unittest
from collections.abc import Iterable, Mapping
from pathlib import Path

import httpx
from archmax_client import ArchmaxError, Client, WebhookVerificationError, verify_webhook
from archmax_client.models import Start

TOKEN = os.environ["ARCHMAX_TOKEN"]
ORDER: Start = {"workflow": "orders", "mode": "production", "message": "Ten chairs"}


def ids(sessions: Iterable[Mapping[str, object]]) -> list[object]:
    return [session["sessionId"] for session in sessions]


class Journey(unittest.TestCase):
    def setUp(self) -> None:
        self.client = self.through("ARCHMAX_SERVER")
        self.desk = self.client.environment("desk")

    def through(self, address: str, token: str = TOKEN) -> Client:
        client = Client(os.environ[address], token)
        self.addCleanup(client.close)
        return client

    def test_a_stream_goes_on_across_dropped_connections_and_a_decision(self) -> None:
        session = self.desk.start(ORDER)["sessionId"]
        stored = []
        for event in self.through("CUTTING_PROXY").environment("desk").events(session):
            if event.get("seq"):
                stored.append(event)
            if event.get("status") == "awaiting_decision":
                self.desk.decide(session, {"to": "confirm"})
        self.assertEqual(stored, list(self.desk.events(session)))
        self.assertEqual([event["seq"] for event in stored], list(range(1, len(stored) + 1)))
        self.assertIn("The order is confirmed.", [event.get("text") for event in stored])
        self.assertEqual(stored[-1]["status"], "completed")
        self.assertEqual(list(self.desk.events(session, after=3)), stored[3:])

    def test_a_stream_ends_at_a_park_if_it_does_not_follow(self) -> None:
        session = self.desk.start(ORDER)["sessionId"]
        self.assertEqual(list(self.desk.events(session, follow=False))[-1]["status"], "awaiting_decision")

    def test_a_webhook_is_verified_and_a_changed_one_is_refused(self) -> None:
        session = self.desk.start(ORDER)["sessionId"]
        sent = httpx.get(f"{os.environ['WEBHOOK_RECEIVER']}/{session}", timeout=60)
        secret = os.environ["WEBHOOK_SECRET"]
        event = verify_webhook(secret, sent.content, sent.headers)
        self.assertEqual((event["type"], event["data"]["sessionId"]), ("decision.requested", session))
        with self.assertRaises(WebhookVerificationError):
            verify_webhook(secret, sent.content.replace(b"orders", b"others"), sent.headers)
        with self.assertRaises(WebhookVerificationError):
            verify_webhook(secret, sent.content, {})

    def test_a_file_is_uploaded_with_its_fields_and_read_back(self) -> None:
        content = bytes(range(256))
        order: Start = {**ORDER, "message": "Stühle\nfor two", "variables": {"count": 2}}
        session = self.desk.start(order, files={"plan": ("floor plan.bin", content)}, wait=True)["sessionId"]
        detail = self.desk.session(session)
        self.assertIn("Stühle\nfor two", [message["text"] for message in detail["messages"]])
        self.assertEqual(detail["variables"]["count"]["value"], 2)
        path = detail["variables"]["plan"]["value"]
        self.assertIn(path, [file["path"] for file in self.desk.files(session)])
        self.assertEqual(self.desk.download(session, path), content)

    def test_a_start_whose_answer_is_lost_fires_once_and_what_is_unsafe_is_not_repeated(self) -> None:
        losing, before = self.through("LOSING_PROXY"), ids(self.desk.sessions())
        with tempfile.TemporaryDirectory() as folder:
            plan = Path(folder, "plan.txt")
            plan.write_text("A plan")
            session = losing.environment("desk").start(ORDER, files={"plan": plan})["sessionId"]
        self.assertEqual(ids(self.desk.sessions()), [session, *before])
        with self.assertRaises(httpx.TransportError):
            losing.grant_tenant({"agent": "desk", "environment": "main", "tenantId": "customer-1"})

    def test_a_list_is_read_across_its_pages(self) -> None:
        started = ids(self.desk.start(ORDER) for _ in range(3))
        paged = ids(self.desk.sessions(limit=2))
        self.assertCountEqual(paged[:3], started)
        self.assertEqual(paged, ids(self.desk.sessions()))
        agents = self.client.paginate("/agents", {"limit": 1})
        self.assertCountEqual([agent["slug"] for agent in agents], ["desk", "notices"])

    def test_a_waiting_session_takes_a_delivery(self) -> None:
        session = self.desk.start({**ORDER, "message": "Wait for the payment"}, wait=True)["sessionId"]
        outcome = self.desk.deliver(session, {"trigger": "manual", "message": "Paid"}, wait=True)
        self.assertEqual(outcome.get("status"), "awaiting_decision")

    def test_a_tenant_chats_replies_cancels_and_rates(self) -> None:
        granted = self.client.grant_tenant({"agent": "desk", "environment": "main", "tenantId": "customer-2"})
        with Client(os.environ["ARCHMAX_SERVER"], lambda: granted["token"]) as client:
            own = client.environment("desk")
            session = own.chat("orders", {"threadId": "first", "text": "A table"}, wait=True)["sessionId"]
            outcome = own.reply(session, {"message": "Any news?"}, wait=True)
            self.assertEqual(outcome.get("reply"), "The order is being reviewed.")
            with self.assertRaises(ArchmaxError) as refused:
                own.decide(session, {"to": "confirm"})
            self.assertEqual(refused.exception.status, 403)
            own.cancel(session, wait=True)
            self.assertEqual(own.feedback(session, {"score": 0})["score"], 0)
            self.assertEqual([(chat["threadId"], chat["outcome"]) for chat in own.chats()], [("first", "cancelled")])

    def test_mistakes_are_told_without_the_token(self) -> None:
        with self.assertRaises(ArchmaxError) as refused:
            self.desk.session("missing")
        self.assertEqual((refused.exception.status, refused.exception.code), (404, "session.not_found"))
        self.assertRaises(ValueError, self.desk.session, "..")
        self.assertRaises(ValueError, self.desk.start, ORDER, idempotency_key="")
        self.assertRaises(ValueError, self.client.request, "GET", os.environ["BUSY_PROXY"])
        with self.assertRaisesRegex(ValueError, "token") as broken:
            self.through("ARCHMAX_SERVER", f"{TOKEN}\nmore").request("GET", "/me")
        self.assertFalse(TOKEN in str(broken.exception))
        # A wait of an hour is the caller's to decide on.
        with self.assertRaises(ArchmaxError) as busy:
            self.through("BUSY_PROXY").request("GET", "/me")
        self.assertEqual((busy.exception.code, busy.exception.retry_after), ("http.error", 3600))


if __name__ == "__main__":
    unittest.main()
