"""Reads a table in partitions through JDBC, and writes results back. Its argument is the driver's jars."""

import os
import sys

from pyspark.sql import DataFrame, SparkSession, functions

ROWS = 100_000
PARTITIONS = 4
SERVER = f"{os.environ['PGHOST']}:{os.environ['PGPORT']}"
URL = f"jdbc:postgresql://{SERVER}/{os.environ['PGDATABASE']}"
OPTIONS = {
    "user": os.environ["PGUSER"],
    "password": os.environ["PGPASSWORD"],
    "driver": "org.postgresql.Driver",
    "fetchsize": "10000",
    "batchsize": "10000",
    "reWriteBatchedInserts": "true",
}


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        sys.exit(f"{what}: got {actual}, and not {expected}")
    print(f"ok       {what}", flush=True)


def read(spark: SparkSession, table: str) -> DataFrame:
    return spark.read.jdbc(URL, table, properties=OPTIONS)


def make_orders(spark: SparkSession) -> DataFrame:
    return spark.range(ROWS, numPartitions=PARTITIONS).selectExpr(
        "id",
        "int(id % 100) AS customer",
        "CAST(id / 4 AS decimal(10, 2)) AS total",
        "timestamp_seconds(1700000000 + id) AS placed",
        "date_from_unix_date(int(id % 999)) AS due",
        "if(id % 7 = 0, NULL, concat('note é ', id)) AS note",
        "id % 2 = 0 AS is_paid",
        "id / 3 AS weight",
        "unhex(hex(id)) AS raw",
        "array(id, 1) AS parts",
    )


def fingerprint(frame: DataFrame) -> list[object]:
    return list(frame.selectExpr("count(*)", "bit_xor(xxhash64(*))").collect())


def check_source(spark: SparkSession, model: DataFrame) -> DataFrame:
    orders = spark.read.jdbc(
        URL, "orders", "id", 0, ROWS, PARTITIONS, properties=OPTIONS
    )
    sizes = orders.groupBy(functions.spark_partition_id()).count().collect()
    expect(
        "even partitions", [row[1] for row in sizes], [ROWS // PARTITIONS] * PARTITIONS
    )
    expect("every value comes back", fingerprint(orders), fingerprint(model))
    condition = (
        "customer IN (3, 4) AND note LIKE 'note é 1%' AND due > date '1970-06-01'"
    )
    expect(
        "filters",
        fingerprint(orders.where(condition)),
        fingerprint(model.where(condition)),
    )
    return orders


def check_catalog(spark: SparkSession, model: DataFrame) -> None:
    """Through a catalog, Spark also pushes down aggregates and limits."""
    name = "spark.sql.catalog.stampede"
    spark.conf.set(
        name, "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog"
    )
    for option, value in {"url": URL, **OPTIONS}.items():
        spark.conf.set(f"{name}.{option}", value)
    model.createTempView("model")
    for what, sql in [
        (
            "aggregates",
            "SELECT customer, sum(total), max(placed) FROM {} GROUP BY 1 ORDER BY 1",
        ),
        (
            "top rows",
            "SELECT id, note FROM {} WHERE is_paid ORDER BY total DESC LIMIT 5",
        ),
    ]:
        rows = spark.sql(sql.format("stampede.public.orders")).collect()
        expect(what, rows, spark.sql(sql.format("model")).collect())
    tables = spark.sql("SHOW TABLES IN stampede.public").collect()
    expect("the list of tables", sorted(row[1] for row in tables), ["orders", "totals"])


def check_sink(spark: SparkSession, orders: DataFrame) -> None:
    totals = orders.groupBy("customer").agg(functions.sum("total").alias("total"))
    for mode, truncates, rows in [
        ("overwrite", "false", 100),
        ("append", "false", 200),
        ("overwrite", "true", 100),
        ("overwrite", "false", 100),
    ]:
        totals.write.jdbc(URL, "totals", mode, {**OPTIONS, "truncate": truncates})
        expect(f"{mode}, truncate={truncates}", read(spark, "totals").count(), rows)
    expect("the totals", fingerprint(read(spark, "totals")), fingerprint(totals))


def main() -> None:
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.extraClassPath", sys.argv[1])
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", PARTITIONS)
        .getOrCreate()
    )
    model = make_orders(spark)
    model.write.jdbc(URL, "orders", properties=OPTIONS)
    check_sink(spark, check_source(spark, model))
    check_catalog(spark, model)
    spark.stop()


main()
