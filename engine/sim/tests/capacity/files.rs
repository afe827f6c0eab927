use serde_json::{Value as Json, json};
use tabane_expr::Value;

use crate::{
    BOTTLENECK, BOTTLENECK_LOAD, EXPENSE, EXPENSE_LOAD, ORDER_LOAD, attempt, data_of, desk, parse,
    process, review, with,
};

fn fits_the_schema(load: &Json) -> bool {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource(
            "urn:load",
            parse(include_str!("../../../../schema/load.schema.json")),
        )
        .unwrap();
    let schema = compiler.compile("urn:load", &mut schemas).unwrap();
    schemas.validate(load, schema).is_ok()
}

#[test]
fn the_examples_and_the_manual_fit_the_schema() {
    let manual = include_str!("../../../../docs/capacity.md")
        .split("```json\n")
        .skip(1);
    let smallest = json!({ "arrivals": "PT1M" });
    let in_manual =
        manual.map(|block| with(smallest.clone(), parse(block.split("```").next().unwrap())));
    for load in [EXPENSE_LOAD, BOTTLENECK_LOAD, ORDER_LOAD]
        .map(parse)
        .into_iter()
        .chain(in_manual)
    {
        assert!(fits_the_schema(&load), "{load}");
    }
}

#[test]
fn a_mistake_is_reported_with_its_place() {
    // With whether the schema can tell, which knows no process.
    let mistakes = [
        (
            json!({ "pool": {} }),
            "/pool",
            "there is no property `pool`. Use `pools`?",
            true,
        ),
        (
            json!({ "pools": { "manager": 2 } }),
            "/pools/manager",
            "there is no group, user or topic `manager`. Use `managers`?",
            false,
        ),
        (
            json!({ "pools": { "finance": 0 } }),
            "/pools/finance",
            "expected a whole number from 1 to 1000000, found `0`.",
            true,
        ),
        (
            json!({ "pools": { "finance": { "size": 1, "calendar": "x" } } }),
            "/pools/finance/calendar",
            "there is no calendar `x`. There are none.",
            false,
        ),
        (
            json!({ "durations": { "review": "PT1M" } }),
            "/durations/review",
            "there is no task, service call, function or call `review`. Choose from `submit`",
            false,
        ),
        (
            json!({ "durations": { "pay": 5 } }),
            "/durations/pay",
            "expected a duration such as",
            true,
        ),
        (
            json!({ "durations": { "pay": { "exponental": "PT1M" } } }),
            "/durations/pay/exponental",
            "there is no distribution `exponental`. Use `exponential`?",
            true,
        ),
        (
            json!({ "durations": { "pay": { "uniform": { "min": "PT2M", "max": "PT1M" } } } }),
            "/durations/pay/uniform",
            "min, max must be in rising order",
            false,
        ),
        (
            json!({ "durations": { "pay": { "constant": "PT1M", "exponential": "PT1M" } } }),
            "/durations/pay",
            "expected exactly one distribution",
            true,
        ),
        (
            json!({ "arrivals": "PT0S" }),
            "/arrivals",
            "no time passes between arrivals",
            false,
        ),
        (
            json!({ "arrivals": "P1Y", "cases": 2000 }),
            "/arrivals",
            "the cases take more than 1,000 years to arrive",
            false,
        ),
        (
            json!({ "data": { "paid": true } }),
            "/data/paid",
            "there is no input `paid`",
            false,
        ),
        (
            json!({ "data": { "amount": { "chance": 0.5 } } }),
            "/data/amount",
            "expected the type number, found boolean",
            false,
        ),
        (
            json!({ "results": { "managerApproval": { "aproved": true } } }),
            "/results/managerApproval/aproved",
            "there is no form field `aproved`. Use `approved`?",
            false,
        ),
        (
            json!({ "failures": { "pay": 5 } }),
            "/failures/pay",
            "expected a chance from 0 to 1",
            true,
        ),
        (
            json!({ "failures": { "submit": 0.1 } }),
            "/failures/submit",
            "only a service call or a function has attempts",
            false,
        ),
        (
            json!({ "messages": { "paid": { "after": "PT1M" } } }),
            "/messages/paid",
            "there is no awaited message or signal `paid`",
            false,
        ),
        (
            json!({ "calendars": { "c": { "hours": ["Mon-Fri 9am-5pm"] } } }),
            "/calendars/c/hours/0",
            "expected days and hours such as",
            false,
        ),
        (
            json!({ "calendars": { "c": { "hours": ["Mon 9-17"], "zone": "Berlin" } } }),
            "/calendars/c/zone",
            "expected a time zone",
            false,
        ),
        (
            json!({ "guesses": ["/pools/x"] }),
            "/guesses/0",
            "the load has no value at `/pools/x`",
            false,
        ),
        (
            json!({ "dataFile": "other.csv" }),
            "/dataFile",
            "`other.csv`: it is not there",
            false,
        ),
        (
            json!({ "variant": { "pools": { "boss": 1 } } }),
            "/variant/pools/boss",
            "there is no group, user or topic `boss`",
            false,
        ),
        (
            json!({ "variant": { "batches": false } }),
            "/variant/batches",
            "there is no property `batches`",
            true,
        ),
    ];
    for (mistake, pointer, start, is_for_the_schema) in mistakes {
        let load = with(json!({ "arrivals": "PT1M", "cases": 5 }), mistake);
        let problems = attempt(&parse(EXPENSE), &load.to_string(), b"").unwrap_err();
        let text = format!(
            "{}. {}",
            problems[0].message,
            problems[0].suggestion.as_deref().unwrap_or_default()
        );
        assert!(text.starts_with(start), "{text}");
        assert_eq!((problems.len(), &*problems[0].pointer), (1, pointer));
        assert_eq!(fits_the_schema(&load), !is_for_the_schema, "{load}");
    }
    let problems = attempt(
        &desk(),
        "{\n  \"arrivals\": \"PT1M\",\n  \"pools\": { \"clerk\": 3 }\n}",
        b"",
    )
    .unwrap_err();
    assert!(
        problems[0]
            .to_string()
            .starts_with("3:23: error[unknown-name]"),
        "{}",
        problems[0]
    );
    assert_eq!(
        attempt(&desk(), BOTTLENECK, b"").unwrap_err()[0].message,
        "this is no load file"
    );
}

fn read_csv(csv: &[u8], settings: Json) -> Result<Vec<Value>, String> {
    let variables = json!([{ "name": "amount", "type": "number", "label": "Amount (€)", "input": "required" },
        { "name": "costCentre", "type": "string", "input": "optional" }, { "name": "urgent", "type": "boolean", "input": "optional" },
        { "name": "day", "type": "date", "input": "optional" }]);
    let definition = with(
        process(json!([review(json!({}))])),
        json!({ "open": false, "variables": variables }),
    );
    let load = json!({ "arrivals": "PT1M", "warmUp": 1, "dataFile": with(json!({ "path": "cases.csv" }), settings) });
    let report = attempt(&definition, &load.to_string(), csv)
        .map_err(|problems| problems[0].message.clone())?;
    Ok(data_of(&report))
}

#[test]
fn a_csv_file_reads_the_same_however_it_was_saved() {
    let clean = "amount,costCentre,urgent\n1250.5,東京,true\n80,007,false\n";
    let expected: Vec<Value> = serde_json::from_value(json!([
        { "amount": 1250.5, "costCentre": "東京", "urgent": true }, { "amount": 80, "costCentre": "007", "urgent": false }])).unwrap();
    let utf16 = format!("\u{feff}{}", clean.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        clean,
        "\u{feff}amount,costCentre,urgent\r\n1250.5,東京,TRUE\r\n80,007,FALSE",
        "Claims, March;;\n;;\nAmount (€);Cost centre;URGENT\n1.250,50;東京;yes\n;;\n\n 80 ;007;no\n",
        "sep=;\r;amount;cost_centre;urgent;\r;€1\u{a0}250,5;東京;1;\r;80;007;0;\r",
        "\"amount\",costCentre,urgent\n\"1,250.50\",\"東京\",y\n80,007,n\n",
    ];
    for csv in texts
        .map(|text| text.as_bytes().to_vec())
        .into_iter()
        .chain([utf16])
    {
        assert_eq!(
            read_csv(&csv, json!({})).as_ref(),
            Ok(&expected),
            "{}",
            String::from_utf8_lossy(&csv)
        );
    }
    let amount = |csv: &str, settings| {
        read_csv(csv.as_bytes(), settings).unwrap()[0]
            .get("amount")
            .unwrap()
            .to_float()
            .unwrap()
    };
    assert_eq!(amount("amount\n12,5\n", json!({})), 12.5);
    assert_eq!(
        amount(
            "amount;note\n1.250;x\n",
            json!({ "decimal": ",", "ignore": ["Note"] })
        ),
        1250.0
    );
}

#[test]
fn dates_and_negative_amounts_are_read_as_spreadsheets_write_them() {
    let read = |rows: &str| read_csv(format!("amount;day\n{rows}").as_bytes(), json!({}));
    let expected = read("-42.5;2030-01-31\n7;2030-02-03T14:05").unwrap();
    for rows in [
        "(42.5);2030/1/31\n7;2030/2/3 14:05",
        "42,5-;31.01.2030\n7;03.02.2030 14:05:00",
        "-42.5;31/01/2030\n7;03/02/2030 14:05",
        "($42.50);1/31/2030 12:00 AM\n7;2/3/2030 2:05 PM",
        "-42.5;31-Jan-2030\n7;February 3, 2030 14:05",
        "－４２．５;２０３０年１月３１日\n７;2030年2月3日 14:05",
    ] {
        assert_eq!(read(rows).as_ref(), Ok(&expected), "{rows}");
    }
    for (rows, cause) in [
        ("1;03/02/2030", "day or the month first"),
        ("1;2030-01-31\n1;03/02/2030", "day or the month first"),
        (
            "1;31/01/2030\n1;01/31/2030\n1;03/02/2030",
            "day or the month first",
        ),
        ("1;31/01/30", "its year in full"),
        ("1;30.02.2030", "no day of the calendar"),
    ] {
        assert!(read(rows).unwrap_err().contains(cause), "{rows}");
    }
}

#[test]
fn a_column_of_no_declared_type_keeps_codes_as_text() {
    let definition = with(process(json!([review(json!({}))])), json!({ "open": true }));
    let load = json!({ "arrivals": "PT1M", "warmUp": 1, "dataFile": "cases.csv" }).to_string();
    let csv = "a;b;c;d;e\n+4917012345;555 0100;12345678901234567890;007;1 250,5 €";
    let expected = json!({ "a": "+4917012345", "b": "555 0100", "c": "12345678901234567890", "d": "007", "e": 1250.5 });
    let report = attempt(&definition, &load, csv.as_bytes()).unwrap();
    assert_eq!(json!(data_of(&report)[0]), expected);
}

#[test]
fn a_doubtful_csv_file_is_refused_with_the_cause() {
    let files: [(&[u8], &str); 9] = [
        (
            b"amount,costCentre\n1,a\n2,\"b\n3,c\n",
            "line 3 opens a quote",
        ),
        (
            b"amount;urgent\n\n1.250;no\n",
            "line 3, column `amount`: `1.250` could have a decimal mark or a thousands separator",
        ),
        (
            b"amount;urgent\n1,5;no\n2.5;no\n",
            "line 3, column `amount`: `2.5` is not a number",
        ),
        (
            b"amount,urgent\n5,perhaps\n",
            "line 2, column `urgent`: `perhaps` is neither true nor false",
        ),
        (
            b"amount,urgent\n,no\n",
            "line 2, column `amount`: a value is required",
        ),
        (b"amount,urgnet\n5,no\n", "the column `urgnet` is no input"),
        (b"costCentre,amount\na,5\nTotal,5\n", "line 3 is a total"),
        (b"amount\n", "there are no cases in it"),
        (b"amount,costCentre\n5,K\xf6ln\n", "the file is not UTF-8"),
    ];
    for (csv, cause) in files {
        let message = read_csv(csv, json!({})).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
