BEGIN TRANSACTION;
CREATE TABLE charter_collections (name TEXT PRIMARY KEY, is_map INTEGER NOT NULL);
INSERT INTO "charter_collections" VALUES('customers',1);
INSERT INTO "charter_collections" VALUES('orders',1);
CREATE TABLE charter_conversations (
        id TEXT PRIMARY KEY, header TEXT NOT NULL,
        state TEXT NOT NULL, reason TEXT NOT NULL, since TEXT NOT NULL
    , began TEXT NOT NULL DEFAULT '');
INSERT INTO "charter_conversations" VALUES('e1e1c17e7d884fda92899d2b22d6d1b5','{"format": "charter-trace", "version": 1, "id": "e1e1c17e7d884fda92899d2b22d6d1b5", "domain": "desk", "spec_hash": "5a4033b4e51f79a1", "policy": null, "verified": {}, "now": "2026-04-15T12:00:00", "guarded": true, "labels": {}}','ended','handoff','2026-12-31T22:51:21.670093+00:00','2026-12-31T22:51:21.670093+00:00');
INSERT INTO "charter_conversations" VALUES('886cb1bb1cf24464b511306712686b89','{"format": "charter-trace", "version": 1, "id": "886cb1bb1cf24464b511306712686b89", "domain": "desk", "spec_hash": "5a4033b4e51f79a1", "policy": null, "verified": {}, "now": "2026-04-15T12:00:00", "guarded": true, "labels": {}}','open','','2026-12-31T22:51:21.706062+00:00','2026-12-31T22:51:21.706062+00:00');
CREATE TABLE charter_entries (
        collection TEXT NOT NULL, key TEXT NOT NULL, position BIGINT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (collection, key)
    );
INSERT INTO "charter_entries" VALUES('customers','zoë',0,'{"id": "zoë", "email": "zoe@example.com", "credit": 12.30, "note": "undeclared; it''s \"kept\""}');
INSERT INTO "charter_entries" VALUES('customers','ben',1,'{"id": "ben", "email": "ben@example.com", "credit": 0.00}');
INSERT INTO "charter_entries" VALUES('orders','B-2',0,'{"customer_id": "zoë", "status": "cancelled", "price": 12.20, "reason": "changed mind"}');
INSERT INTO "charter_entries" VALUES('orders','B-1',1,'{"customer_id": "ben", "status": "pending", "price": 5.00}');
CREATE TABLE charter_identities (
        name TEXT NOT NULL, value TEXT NOT NULL, conversation TEXT NOT NULL,
        PRIMARY KEY (name, value, conversation)
    );
INSERT INTO "charter_identities" VALUES('customer_id','b50cc6f80d76343ee3c329985065c8db','e1e1c17e7d884fda92899d2b22d6d1b5');
INSERT INTO "charter_identities" VALUES('customer_id','e3162470d484c615df61e61be58a0408','886cb1bb1cf24464b511306712686b89');
CREATE TABLE charter_indexes (
        collection TEXT NOT NULL, field TEXT NOT NULL, PRIMARY KEY (collection, field)
    );
INSERT INTO "charter_indexes" VALUES('customers','[["email"], false]');
CREATE TABLE charter_layouts (name TEXT PRIMARY KEY, layout TEXT NOT NULL);
INSERT INTO "charter_layouts" VALUES('data','{"zone": "UTC", "currency": "", "decimals": 2, "places": {"customers": {"type": "map of record", "since": 0, "retired": false}, "customers.id": {"type": "text", "since": 0, "retired": false}, "customers.email": {"type": "text", "since": 0, "retired": false}, "customers.credit": {"type": "money", "since": 0, "retired": false}, "orders": {"type": "map of record", "since": 0, "retired": false}, "orders.customer_id": {"type": "key of customers", "since": 0, "retired": false}, "orders.status": {"type": "one of (\"pending\", \"cancelled\")", "since": 0, "retired": false}, "orders.price": {"type": "money", "since": 0, "retired": false}, "orders.reason": {"type": "optional text", "since": 0, "retired": false}}, "remote": []}');
INSERT INTO "charter_layouts" VALUES('5a4033b4e51f79a1','{"zone": "UTC", "currency": "", "decimals": 2, "places": {"customer_id": {"type": "optional key of customers", "since": 0, "retired": false}}, "remote": []}');
CREATE TABLE charter_settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "charter_settings" VALUES('version','2');
INSERT INTO "charter_settings" VALUES('domain','desk');
INSERT INTO "charter_settings" VALUES('shape','8128d54a05c72cad222391308681f017bd1b4187267fe646066fd3d492166e3a');
INSERT INTO "charter_settings" VALUES('starts','{"customers": {"own": "068b9f1c493bcae511fc8005b543379928f397327403240237efed34a36fb977", "declared": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}, "orders": {"own": "7de59c617fc1c7264ef89159dcb3e44365ea8b990b073fc8bd1dab4edba1a5ef", "declared": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}}');
CREATE TABLE charter_steps (
        conversation TEXT NOT NULL, position INTEGER NOT NULL, events TEXT NOT NULL, reads TEXT NOT NULL DEFAULT '', made TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (conversation, position)
    );
INSERT INTO "charter_steps" VALUES('e1e1c17e7d884fda92899d2b22d6d1b5',0,'[{"event": "user_message", "at": "2026-04-15T12:00:00", "text": "I am zoe@example.com"}]','','2026-12-31T22:51:21.710000+00:00');
INSERT INTO "charter_steps" VALUES('e1e1c17e7d884fda92899d2b22d6d1b5',1,'[{"event": "tool_call", "at": "2026-04-15T12:00:00", "id": "call00001", "tool": "find_customer", "arguments": {"email": "zoe@example.com"}}, {"event": "tool_result", "at": "2026-04-15T12:00:00", "id": "call00001", "tool": "find_customer", "status": "done", "result": {"id": "zoë", "email": "zoe@example.com", "credit": 0.10, "note": "undeclared; it''s \"kept\""}, "rule": null, "message": "", "edits": [], "variables": {"customer_id": "zoë"}, "violations": [], "fault": null, "requests": []}]','','2026-12-31T22:51:21.710000+00:00');
INSERT INTO "charter_steps" VALUES('e1e1c17e7d884fda92899d2b22d6d1b5',3,'[{"event": "tool_call", "at": "2026-04-15T12:00:00", "id": "call00002", "tool": "cancel_order", "arguments": {"order_id": "B-2", "reason": "changed mind"}}, {"event": "question", "at": "2026-04-15T12:00:00", "call_ids": ["call00002"], "text": "Cancel order B-2?", "edits": [{"path": ["customers", "zoë", "credit"], "before": 0.10, "after": 12.30}, {"path": ["orders", "B-2", "status"], "before": "pending", "after": "cancelled"}, {"path": ["orders", "B-2", "reason"], "after": "changed mind"}], "generated_ids": [], "real_time": "2026-12-31T22:51:21+00:00", "requests": []}]','','2026-12-31T22:51:21.710000+00:00');
INSERT INTO "charter_steps" VALUES('e1e1c17e7d884fda92899d2b22d6d1b5',5,'[{"event": "user_message", "at": "2026-04-15T12:00:00", "text": "yes"}, {"event": "answer", "at": "2026-04-15T12:00:00", "verdict": "assent"}, {"event": "tool_result", "at": "2026-04-15T12:00:00", "id": "call00002", "tool": "cancel_order", "status": "done", "result": {"customer_id": "zoë", "status": "cancelled", "price": 12.20, "reason": "changed mind"}, "rule": null, "message": "", "edits": [{"path": ["customers", "zoë", "credit"], "before": 0.10, "after": 12.30}, {"path": ["orders", "B-2", "status"], "before": "pending", "after": "cancelled"}, {"path": ["orders", "B-2", "reason"], "after": "changed mind"}], "variables": {}, "violations": [], "fault": null, "requests": []}]','','2026-12-31T22:51:21.710000+00:00');
INSERT INTO "charter_steps" VALUES('e1e1c17e7d884fda92899d2b22d6d1b5',8,'[{"event": "tool_call", "at": "2026-04-15T12:00:00", "id": "call00003", "tool": "transfer", "arguments": {}}, {"event": "tool_result", "at": "2026-04-15T12:00:00", "id": "call00003", "tool": "transfer", "status": "done", "result": null, "rule": null, "message": "", "edits": [], "variables": {}, "violations": [], "fault": null, "requests": []}, {"event": "end", "at": "2026-04-15T12:00:00", "reason": "handoff", "detail": ""}]','','2026-12-31T22:51:21.710000+00:00');
INSERT INTO "charter_steps" VALUES('886cb1bb1cf24464b511306712686b89',0,'[{"event": "user_message", "at": "2026-04-15T12:00:00", "text": "I am ben@example.com"}]','','2026-12-31T22:51:21.710000+00:00');
INSERT INTO "charter_steps" VALUES('886cb1bb1cf24464b511306712686b89',1,'[{"event": "tool_call", "at": "2026-04-15T12:00:00", "id": "call00001", "tool": "find_customer", "arguments": {"email": "ben@example.com"}}, {"event": "tool_result", "at": "2026-04-15T12:00:00", "id": "call00001", "tool": "find_customer", "status": "done", "result": {"id": "ben", "email": "ben@example.com", "credit": 0.00}, "rule": null, "message": "", "edits": [], "variables": {"customer_id": "ben"}, "violations": [], "fault": null, "requests": []}]','','2026-12-31T22:51:21.710000+00:00');
INSERT INTO "charter_steps" VALUES('886cb1bb1cf24464b511306712686b89',3,'[{"event": "tool_call", "at": "2026-04-15T12:00:00", "id": "call00002", "tool": "cancel_order", "arguments": {"order_id": "B-1", "reason": "too slow"}}, {"event": "question", "at": "2026-04-15T12:00:00", "call_ids": ["call00002"], "text": "Cancel order B-1?", "edits": [{"path": ["customers", "ben", "credit"], "before": 0.00, "after": 5.00}, {"path": ["orders", "B-1", "status"], "before": "pending", "after": "cancelled"}, {"path": ["orders", "B-1", "reason"], "after": "too slow"}], "generated_ids": [], "real_time": "2026-12-31T22:51:21+00:00", "requests": []}]','','2026-12-31T22:51:21.710000+00:00');
CREATE TABLE charter_tags (
        conversation TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (conversation, name)
    );
INSERT INTO "charter_tags" VALUES('e1e1c17e7d884fda92899d2b22d6d1b5','sample','cancelled');
INSERT INTO "charter_tags" VALUES('886cb1bb1cf24464b511306712686b89','sample','asked');
CREATE TABLE charter_terms (term TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (term, key));
INSERT INTO "charter_terms" VALUES('399bdd9e6c368405d5d181a3944b4b3c','zoë');
INSERT INTO "charter_terms" VALUES('82fafce778c5c74ca31c63c3b87ea7e3','ben');
CREATE INDEX charter_entries_in_order ON charter_entries (collection, position);
CREATE INDEX charter_conversations_by_start ON charter_conversations (began, id);
CREATE INDEX charter_conversations_by_state ON charter_conversations (state, since);
CREATE INDEX charter_identities_by_conversation ON charter_identities (conversation);
CREATE INDEX charter_tags_by_value ON charter_tags (name, value)
    ;
COMMIT;
