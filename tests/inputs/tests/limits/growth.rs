//! Ten times the size takes about ten times as long. Work that grows with the square would take a hundred times.

use tabane_inputs::parse;
use tabane_runtime::jobs::CompleteJob;
use tabane_runtime::signals::SendSignal;

use crate::instances::{settle, signal};
use crate::simulation::{job, read_csv, simulate};
use crate::*;

/// It leaves room for sorting, and for data that outgrows the processor's caches.
const MOST_GROWTH: f64 = 30.0;

fn grows(what: &str, usual: usize, work: impl Fn(usize) -> Outcome) -> Outcome {
    let time = |size| {
        let before = caps::processor_time();
        work(size).map_err(|it| format!("{what}: {it:.300}"))?;
        Ok::<_, String>(caps::processor_time() - before)
    };
    let (small, large) = (time(usual)?.min(time(usual)?), time(10 * usual)?);
    let growth = large.div_duration_f64(small);
    let figures =
        format!("{usual} {what} take {small:.1?}, and ten times as many {growth:.1} times as long");
    caps::report(figures.clone());
    if growth > MOST_GROWTH {
        Err(figures)
    } else {
        Ok(())
    }
}

fn all<const N: usize>(outcomes: [Outcome; N]) {
    let failures: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

fn chain(count: usize) -> String {
    let task = |it| {
        format!(
            "<userTask id='a{}'/>{}",
            it + 1,
            flow(format!("a{it}"), format!("a{}", it + 1))
        )
    };
    bpmn(&format!("<startEvent id='a0'/>{}", numbered(count, task)))
}

fn branches(count: usize, gateway: &str) -> String {
    let branch = |it| {
        format!(
            "<task id='a{it}'/>{}{}",
            flow("split", format!("a{it}")),
            flow(format!("a{it}"), "join")
        )
    };
    let ends = format!(
        "<startEvent id='s'/><{gateway} id='split'/><{gateway} id='join'/>{}",
        flow('s', "split")
    );
    bpmn(&(ends + &numbered(count, branch)))
}

fn run(name: &str, content: String) -> Outcome {
    let rig = Rig::in_memory(Options::default());
    outcome(rig.deploy(vec![file(name, content)]))?;
    settle(&rig, json!({}))
}

fn quote(variables: &str, steps: &str, schema: &str) -> Outcome {
    let process = include_str!("../../../../examples/bpel/quote.bpel")
        .replacen("</variables>", &format!("{variables}</variables>"), 1)
        .replacen("<if ", &format!("{steps}<if "), 1);
    let service = include_str!("../../../../examples/bpel/quote.wsdl").replacen(
        "</xsd:schema>",
        &format!("{schema}</xsd:schema>"),
        1,
    );
    outcome(tabane_formats::deploy(vec![
        file("quote.bpel", process),
        file("quote.wsdl", service),
    ]))
}

fn work_off(rig: &Rig) -> Outcome {
    while let Some(taken) = rig.acquire(&json!("a"), 1).unwrap().pop() {
        outcome(rig.run::<CompleteJob>(json!({ "job": taken["job"]["id"], "worker": "w" })))?;
    }
    Ok(())
}

capped! {
    #[ignore = "slow"]
    fn definitions() {
        let variables = |count| {
            let names = (0..count).map(|it| json!({ "name": format!("v{it}"), "initial": "1" }));
            let set = (0..count).map(|it| json!({ "to": format!("v{it}"), "value": format!("v{it} + 1") }));
            let body = json!({ "id": "a", "kind": "assign", "set": Vec::from_iter(set) });
            json!({ "id": "p", "variables": Vec::from_iter(names), "body": body }).to_string()
        };
        all([
            grows("steps", 2_000, |count| run("p.tabane.json", files::sequence(count))),
            grows("variables", 2_000, |count| run("p.tabane.json", variables(count))),
            grows("unknown variables", 2_000, |count| {
                assert!(deploy("p.tabane.json", variables(count).replace(" + 1", "x")).is_err());
                Ok(())
            }),
            grows("steps to export", 2_000, |count| {
                tabane_bpmn::export(&parse(files::sequence(count).parse().unwrap()));
                Ok(())
            }),
        ]);
    }

    #[ignore = "slow"]
    fn bpmn_files() {
        all([
            grows("tasks in a row", 2_000, |count| run("p.bpmn", chain(count))),
            grows("parallel branches", 1_000, |count| run("p.bpmn", branches(count, "parallelGateway"))),
            grows("inclusive branches", 1_000, |count| run("p.bpmn", branches(count, "inclusiveGateway"))),
            grows("tasks to lay out", 1_000, |count| {
                tabane_bpmn::lay_out(&tabane_bpmn::parse(chain(count).as_bytes()).unwrap()).unwrap();
                Ok(())
            }),
        ]);
    }

    #[ignore = "slow"]
    fn bpel_files() {
        let copy = |to: &str| format!("<assign><copy><from>1</from><to variable='{to}'/></copy></assign>");
        let variable = |it| format!("<variable name='v{it}' element='q:largest'/>");
        let linked = |it: usize| {
            format!("<empty><targets><target linkName='l{it}'/></targets><sources><source linkName='l{}'/></sources></empty>", it + 1)
        };
        all([
            grows("assignments", 1_000, |count| quote(&variable(0), &copy("v0").repeat(count), "")),
            grows("variables", 1_000, |count| quote(&numbered(count, variable), &numbered(count, |it| copy(&format!("v{it}"))), "")),
            grows("links", 1_000, |count| {
                let links = numbered(count + 1, |it| format!("<link name='l{it}'/>"));
                let ends = format!("<empty><sources><source linkName='l0'/></sources></empty><empty><targets><target linkName='l{count}'/></targets></empty>");
                quote("", &format!("<flow><links>{links}</links>{ends}{}</flow>", numbered(count, linked)), "")
            }),
            grows("elements of a schema", 2_000, |count| quote("", "", &numbered(count, |it| format!("<xsd:element name='e{it}' type='xsd:int'/>")))),
        ]);
    }

    #[ignore = "slow"]
    fn data() {
        let sorting = "<x:template match='/'><r><x:for-each select='//a'><x:sort select='@n'/><x:copy-of select='.'/></x:for-each></r></x:template>";
        all([
            grows("list items", 20_000, |count| expressions::evaluate(&format!("distinct(range(0, {count}).map(n -> n % 9973)).sort()"))),
            grows("elements in XPath", 20_000, |count| xml::evaluate("sum(//a[. = 'x']/@n)", &xml::items(count))),
            grows("elements in XSLT", 20_000, |count| xml::transform(sorting, &xml::items(count))),
            grows("rows of CSV", 20_000, |count| read_csv(&format!("a,b\n{}", "1.5,text\n".repeat(count)))),
            grows("variables of a start", 5_000, |count| {
                settle(&with(signal()), Json::from_iter((0..count).map(|it| (format!("v{it}"), it))))
            }),
        ]);
    }

    #[ignore = "slow"]
    fn work() {
        all([
            grows("instances", 5_000, |count| {
                let rig = with(job());
                (0..count).try_for_each(|_| outcome(start(&rig, json!({})))).and_then(|()| work_off(&rig))
            }),
            grows("parallel jobs", 5_000, |count| {
                let rig = with(each(count, true, job()));
                settle(&rig, json!({})).and_then(|()| work_off(&rig))
            }),
            grows("listeners to a signal", 5_000, |count| {
                let rig = with(signal());
                (0..count).try_for_each(|_| outcome(start(&rig, json!({}))))?;
                outcome(rig.run::<SendSignal>(json!({ "name": "go" }))).and_then(|()| settle(&rig, json!({})))
            }),
            grows("simulated cases", 20_000, |count| outcome(simulate(job(), json!({ "cases": count }), ""))),
        ]);
    }
}
