//! What is done with each kind of input. Each target returns whether its input was accepted.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};
use tabane_expr::{Cycle, Expression, Period, Place, Timestamp, UtcOnly, Value};
use tabane_inputs::{START, file, parse, wait, zip};
use tabane_model::{Definition, Program};
use tabane_sim::capacity::simulate;
use tabane_sim::scenario::{Player, Scenario};
use tabane_wsdl::soap::{self, Call, Incoming, Request};
use tabane_wsdl::{Files, Services};
use tabane_xml::{Document, QName};
use tabane_xpath::{Environment, Error, Node, Object, Output, Stylesheet, Tree, XPath};

use crate::exercise::deploy_and_run;
use crate::generate::Grammar;
use crate::runner::Case;
use crate::{mutate, seeds};

/// What is written from accepted input must be readable, whatever text it carries.
#[track_caller]
fn assert_xml(written: &str) {
    if let Err(error) = Document::parse(written.as_bytes()) {
        let is_limit = error.problem != tabane_xml::Problem::Syntax;
        assert!(is_limit, "{}: {written}", error.message);
    }
}

fn convert(definition: &Definition) {
    let blocks = tabane_bpmn::to_blocks_where_possible(definition).0;
    tabane_model::load(blocks.to_json().as_bytes());
    if definition.xml.is_none() {
        assert_xml(&tabane_bpmn::export(definition).xml);
    }
}

pub fn definitions(case: &mut Case) -> bool {
    let [original, donor] = [(); 2].map(|()| {
        let kind = case.pick(&*seeds::DEFINITIONS);
        case.pick(kind)
    });
    let bytes = mutate::json(case, original, donor);
    let is_valid = deploy_and_run(case, vec![file("p.tabane.json", case.input(&bytes))]);
    if is_valid {
        convert(&tabane_model::read(&bytes).unwrap());
    }
    is_valid
}

fn source(case: &mut Case, seeds: &[String], grammar: &Grammar) -> String {
    let generated = grammar.expression(case, 3);
    let seed = case.pick(seeds);
    let source = match case.random.u8(..4) {
        0 => mutate::words(case, seed, &generated),
        1 => mutate::words(case, &generated, seed),
        _ => generated,
    };
    case.input(source)
}

pub fn expressions(case: &mut Case) -> bool {
    static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::of_expressions);
    static VARIABLES: LazyLock<Value> = LazyLock::new(|| {
        parse(json!({
            "i": 1, "x": 2, "yes": true, "nothing": null, "name": "Ada", "big": i64::MAX, "numbers": [3, 1, 2],
            "order": { "total": 1250, "lines": [{ "sku": "b", "price": 2.5 }, { "sku": "a" }] },
        }))
    });
    let source = source(case, &seeds::EXPRESSIONS, &GRAMMAR);
    let inputs = |names: &[tabane_expr::Name]| {
        Vec::from_iter(names.iter().map(|it| VARIABLES.get(&it.text).cloned()))
    };
    if let Ok(place) = Place::parse(&source) {
        let _ = place.assign(&inputs(place.names()), Value::Int(1), START);
    }
    let template = format!("a ${{{source}}} b");
    let _ = Expression::parse_template(&template).map(|it| it.run(&inputs(it.names()), START));
    match Expression::parse(&source) {
        Ok(expression) => {
            expression.likely_mistake();
            expression.grounds(&inputs(expression.names()), START);
            let result = expression.run(&inputs(expression.names()), START);
            result
                .map(|(value, _)| value.check_limits().unwrap())
                .is_ok()
        }
        Err(error) => {
            assert!(source.get(error.span.clone()).is_some(), "{error:?}");
            false
        }
    }
}

pub fn times(case: &mut Case) -> bool {
    const SEEDS: &[&str] = &[
        "P1Y2M3W4DT5H6M7.5S",
        "2030-01-31T09:30:00.123+09:00",
        "R3/2030-01-31T09:30:00Z/P1M",
        "R/PT1H/2031-01-01T00:00:00Z",
        "0 0/5 9-17 ? JAN-DEC MON-FRI 2030-2099",
        "0 15 10 L * ?",
        "0 0 12 ? * 6#3",
        "*/5 0 1,15 * 1",
    ];
    let (original, donor) = (case.pick(SEEDS), case.pick(SEEDS));
    let text = mutate::words(case, original, donor);
    let (text, now) = (
        case.input(text),
        *case.pick(&[START, Timestamp::MIN, Timestamp::MAX]),
    );
    let period = Period::parse(&text).map(|it| {
        let _ = (it.after(now), it.before(now), it.describe());
        assert!(Period::parse(&it.to_string()).is_ok(), "{it}");
    });
    let cycle = Cycle::parse(&text).map(|it| {
        (
            it.describe(),
            it.next(case.random.u32(..3), now, Some("Z"), &Zones),
        )
    });
    Timestamp::parse(&text).is_ok() || period.is_ok() || cycle.is_ok()
}

struct AnyVariable<'a>(Node<'a>);

impl<'a> Environment<'a> for AnyVariable<'a> {
    fn variable(&self, _: usize) -> Result<Object<'a>, Error> {
        Ok(Object::Nodes(self.0.children().collect()))
    }

    fn call(&self, _: &QName, _: Vec<Object<'a>>) -> Result<Object<'a>, Error> {
        Ok(Object::Boolean(true))
    }
}

fn orders(case: &mut Case) -> Tree {
    static ORDERS: LazyLock<String> =
        LazyLock::new(|| seeds::text("engine/xpath/tests/xpath/xslt/orders.xml"));
    let changed = mutate::xml(case, ORDERS.as_bytes(), ORDERS.as_bytes());
    let changed = Tree::parse(&String::from_utf8_lossy(&changed)).ok();
    let changed = changed.filter(|it| it.to_xml().len() < 5_000);
    changed.unwrap_or_else(|| Tree::parse(&ORDERS).unwrap())
}

pub fn xpath(case: &mut Case) -> bool {
    static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::of_xpath);
    let source = source(case, &seeds::XPATHS, &GRAMMAR);
    match XPath::parse(&source, &|prefix| Some(format!("urn:{prefix}"))) {
        Ok(xpath) => {
            let tree = orders(case);
            let result = xpath.evaluate(Some(tree.element()), &AnyVariable(tree.element()));
            result.map(|it| it.to_string()).is_ok()
        }
        Err(error) => {
            assert!(source.get(error.span.clone()).is_some(), "{error:?}");
            false
        }
    }
}

fn mutated_xml(case: &mut Case, seeds: &[String]) -> Vec<u8> {
    let (original, donor) = (case.pick(seeds), case.pick(seeds));
    let bytes = mutate::xml(case, original.as_bytes(), donor.as_bytes());
    case.input(bytes)
}

pub fn xslt(case: &mut Case) -> bool {
    let text = mutated_xml(case, &seeds::STYLESHEETS);
    let library = |href: &str| {
        let known = ["base.xsl", "deep.xsl", "codes.xml"].into_iter();
        let name = known.into_iter().find(|it| href.ends_with(it))?;
        Some(seeds::text(&format!(
            "engine/xpath/tests/xpath/xslt/lib/{name}"
        )))
    };
    let Ok(stylesheet) = Stylesheet::parse(&String::from_utf8_lossy(&text), &library) else {
        return false;
    };
    let output = stylesheet.transform(orders(case).root(), &[]);
    if let Ok(Output::Xml(tree)) = &output {
        assert_xml(&tree.element().to_xml());
    }
    output.is_ok()
}

pub fn bpmn(case: &mut Case) -> bool {
    let bytes = mutated_xml(case, &seeds::BPMN);
    if let Ok(document) = tabane_bpmn::parse(&bytes) {
        let laid_out = tabane_bpmn::lay_out(&document).map(|it| Document::from_text(it).unwrap());
        let file = tabane_bpmn::File::new(laid_out.as_ref().unwrap_or(&document));
        for drawing in tabane_bpmn::diagram::draw(&file) {
            assert_xml(&drawing.to_svg());
        }
    }
    let is_valid = deploy_and_run(case, vec![file("p.bpmn", &bytes)]);
    if is_valid {
        for process in tabane_bpmn::read(&bytes).translation.processes {
            convert(&tabane_model::read(process.source.as_ref()).unwrap());
        }
    }
    is_valid
}

pub fn bpel(case: &mut Case) -> bool {
    let kind = [&seeds::BPEL, &seeds::VALID_BPEL][usize::from(!case.one_in(4))];
    let mut files = case.pick(kind).clone();
    let (at, donors) = match case.one_in(3) {
        true => (case.random.usize(1..files.len()), &case.pick(kind)[1..]),
        false => (0, &case.pick(&seeds::BPEL)[..1]),
    };
    let donor = case.pick(donors);
    let bytes = mutate::xml(case, &files[at].content, &donor.content);
    files[at] = file(&files[at].name, case.input(bytes));
    deploy_and_run(case, files)
}

fn shop(case: &mut Case) -> Services {
    let mut files = Files::default();
    for name in [
        "wsdl/shop.wsdl",
        "types/parties.xsd",
        "types/basic types.xsd",
    ] {
        let text = seeds::text(&format!("engine/wsdl/tests/wsdl/files/{name}")).into_bytes();
        let bytes = match case.one_in(6) {
            true => {
                let changed = mutate::xml(case, &text, &text);
                case.input(changed)
            }
            false => text,
        };
        files.insert(name, bytes);
    }
    Services::load(["wsdl/shop.wsdl"], &files)
}

pub fn soap(case: &mut Case) -> bool {
    let services = shop(case);
    if !services.problems.is_empty() {
        return false;
    }
    let names: Vec<_> = services.port_types.keys().cloned().collect();
    let operations = services.port_types.values();
    let operations = operations.flat_map(|it| it.operations.iter().map(|op| (&it.name, op)));
    let chosen = case.random.choice(Vec::from_iter(operations));
    let Some(Ok(call)) = chosen.map(|(name, it)| Call::new(&services, name, &it.name)) else {
        return false;
    };
    let address = "http://localhost/a?b=<&\"";
    soap::describe(&services, "shop", &names, address, None).inspect(|it| assert_xml(it));

    let sample = |name| {
        let message = services.messages.get(name);
        message.map(|it| services.sample(it)).unwrap_or_default()
    };
    let request = call.write_request(&sample(&call.operation.input));
    let response = (call.operation.output.iter()).map(|it| call.write_response(&sample(it)));
    let fault = soap::Fault::named(call.version, &QName::new("urn:a", "b"), ["<c>d</c>"]);
    let others = response.chain([Ok(fault.write())]);
    let messages: Vec<_> = [request].into_iter().chain(others).flatten().collect();
    let (original, donor) = (case.pick(&messages), case.pick(&messages));
    let body = mutate::xml(case, original.body.as_bytes(), donor.body.as_bytes());
    let mut header = |text: &str| match case.one_in(4) {
        true => mutate::words(case, text, "; charset=\"utf-16\"; action=\"a\""),
        false => text.to_owned(),
    };
    let incoming = Incoming {
        content_type: &header(&original.content_type),
        soap_action: &header(original.soap_action.as_deref().unwrap_or_default()),
        body: &case.input(body),
    };
    let is_reply = call.read_reply(incoming).is_ok();
    match Request::read(&services, &names, incoming) {
        Ok(Request { call, parts }) => {
            call.write_request(&parts)
                .iter()
                .for_each(|it| assert_xml(&it.body));
            true
        }
        Err(fault) => {
            assert_xml(&fault.write().body);
            is_reply
        }
    }
}

pub fn archives(case: &mut Case) -> bool {
    static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| zip(&seeds::VALID_BPEL[0]));
    let bytes = mutate::bytes(case, &ARCHIVE);
    tabane_formats::deploy(vec![file("p.zip", case.input(bytes))]).is_ok()
}

fn mutated_example(case: &mut Case, ending: &str) -> (Json, Vec<u8>) {
    let seeds = seeds::texts(&["examples"], ending);
    let [mut original, donor] = [(); 2].map(|()| case.pick(&seeds).parse::<Json>().unwrap());
    if original.get("cases").is_some() {
        (original["cases"], original["replications"]) = (json!(20), json!(2));
    }
    let bytes = mutate::json(case, &original, &donor);
    (original, case.input(bytes))
}

pub fn scenarios(case: &mut Case) -> bool {
    let (original, bytes) = mutated_example(case, ".scenario.json");
    let Ok(scenario) = Scenario::read(&bytes) else {
        return false;
    };
    let name = original["definitions"][0].as_str().unwrap();
    let definition = seeds::text(&format!("examples/scenarios/{name}"));
    let player = wait(Player::new(&scenario, &[definition.as_bytes()], &UtcOnly));
    player.is_ok_and(|mut it| wait(it.play(&scenario.steps)).is_ok())
}

fn program(text: &str) -> Program {
    tabane_model::load(text.as_bytes()).program.unwrap()
}

/// It knows every zone, and gives each summer time.
struct Zones;

impl tabane_expr::TimeZones for Zones {
    fn offset_seconds(&self, _: &str, at: Timestamp) -> Option<i32> {
        Some((at.millis() / 15_778_800_000 % 2) as i32 * 3_600)
    }
}

pub fn loads(case: &mut Case) -> bool {
    static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
        let texts = seeds::texts(&["examples"], ".tabane.json");
        texts.iter().map(|it| program(it)).collect()
    });
    let (original, bytes) = mutated_example(case, ".load.json");
    // A large simulation is slow by design, and its limits are tested elsewhere.
    let load: Json = serde_json::from_slice(&bytes).unwrap_or_default();
    let is_large = |it: &Json| {
        let sizes = ["cases", "warmUp"].map(|field| it[field].as_f64());
        sizes
            .iter()
            .flatten()
            .any(|size| (300.0..=1e8).contains(size))
    };
    if is_large(&load) || is_large(&load["variant"]) || load.is_object() && load["cases"].is_null()
    {
        return false;
    }
    let activities = original["durations"].as_object().unwrap();
    let mut programs = PROGRAMS.iter();
    let program = programs.find(|it| activities.keys().all(|id| it.find(id).is_some()));
    let no_files = |_: &str| Err(String::new());
    let report = simulate(program.unwrap(), &bytes, &no_files, &Zones, &mut |_| ());
    report.map(|it| (it.to_string(), json!(it))).is_ok()
}

pub fn csv(case: &mut Case) -> bool {
    const SEEDS: &[&str] = &[
        "amount,day,urgent,note\n1250.5,2030-01-31,true,\"a, \"\"b\"\"\"\n(42.75),31 Jan 2030 9:30 pm,no,007\n",
        "Claims\r\n\r\nAmount;Day;Tags\r\n€1.250,50;31.01.2030;[1]\r\n４２-;2030年1月31日;\r\n",
    ];
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
        let types = [
            ("amount", "number"),
            ("day", "date"),
            ("urgent", "boolean"),
            ("tags", "list"),
        ];
        let variables =
            types.map(|(name, of)| json!({ "name": name, "type": of, "input": "optional" }));
        let body = json!({ "id": "a", "kind": "empty" });
        program(
            &json!({ "id": "p", "open": true, "variables": variables, "body": body }).to_string(),
        )
    });
    let (original, donor) = (case.pick(SEEDS), case.pick(SEEDS));
    let bytes = match case.one_in(4) {
        true => mutate::bytes(case, original.as_bytes()),
        false => mutate::words(case, original, donor).into_bytes(),
    };
    let bytes = case.input(bytes);
    let load =
        br#"{ "cases": 5, "replications": 1, "arrivals": { "perDay": 5 }, "dataFile": "a.csv" }"#;
    simulate(
        &PROGRAM,
        load,
        &|_| Ok(bytes.clone()),
        &UtcOnly,
        &mut |_| (),
    )
    .is_ok()
}
