"""SQLAlchemy reflects a schema, and writes through what it found."""

from sqlalchemy import MetaData, create_engine, insert, inspect, select

SCHEMA = """
CREATE TABLE sale (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    item integer NOT NULL REFERENCES item ON DELETE CASCADE DEFERRABLE,
    price numeric(8, 2) DEFAULT 1.5 CONSTRAINT priced CHECK (price > 0),
    doubled numeric GENERATED ALWAYS AS (price * 2) STORED,
    feeling mood, amount positive, tags text[], extra jsonb,
    UNIQUE (item, price)
);
CREATE INDEX recent ON sale (price DESC, lower(tags[1])) INCLUDE (item) WHERE item > 0;
CREATE VIEW dear AS SELECT id FROM sale WHERE price > 100;
COMMENT ON TABLE sale IS 'What was sold';
"""

with create_engine("postgresql+psycopg://").begin() as db:
    db.exec_driver_sql(SCHEMA)
    found = inspect(db)
    assert sorted(found.get_table_names()) == ["item", "sale"]
    assert found.get_view_names() == ["dear"]
    assert found.get_table_comment("sale")["text"] == "What was sold"

    columns = {column["name"]: column for column in found.get_columns("sale")}
    types = " ".join(type(column["type"]).__name__ for column in columns.values())
    assert types == "BIGINT INTEGER NUMERIC NUMERIC ENUM DOMAIN ARRAY JSONB", types
    assert columns["id"]["identity"]["always"]
    assert columns["price"]["default"] == "1.5"
    assert columns["doubled"]["computed"]["sqltext"] == "(price * (2)::numeric)"

    assert found.get_pk_constraint("sale")["constrained_columns"] == ["id"]
    [key] = found.get_foreign_keys("sale")
    assert key["referred_table"] == "item"
    assert key["options"] == {"ondelete": "CASCADE", "deferrable": True}
    [unique] = found.get_unique_constraints("sale")
    assert unique["column_names"] == ["item", "price"]
    [check] = found.get_check_constraints("sale")
    assert check["sqltext"] == "price > 0::numeric", check
    [index] = [it for it in found.get_indexes("sale") if it["name"] == "recent"]
    assert index["expressions"] == ["price", "lower(tags[1])"], index
    assert index["column_sorting"] == {"price": ("desc",)}
    assert index["dialect_options"]["postgresql_where"] == "(item > 0)"

    metadata = MetaData()
    metadata.reflect(db, views=True)
    item, sale = metadata.tables["item"], metadata.tables["sale"]
    db.execute(insert(item).values(id=1, label="pen"))
    db.execute(insert(sale), [{"item": 1, "feeling": "sad", "extra": {"a": 1}}])
    query = select(item.c.label, sale.c.doubled, sale.c.extra["a"]).join(sale)
    assert [tuple(row) for row in db.execute(query)] == [("pen", 3, 1)]
