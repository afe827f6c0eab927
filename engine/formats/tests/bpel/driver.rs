use futures_executor::block_on;
use tabane_runtime::instances::{Instance, InstanceQuery};
use tabane_runtime::jobs::{AcquireJobs, Assignment, CompleteJob};
use tabane_runtime::messages::{GetMessage, Message, MessageState, SendMessage};
use tabane_runtime::repository::{Deploy, Resource};
use tabane_runtime::store::key_value::MemoryStore;
use tabane_runtime::*;

pub const START: &str =
    r#"<receive partnerLink="client" operation="ask" variable="in" createInstance="yes"/>"#;
pub const REPLY: &str = r#"<reply partnerLink="client" operation="ask" variable="out"/>"#;

struct Clock(VirtualClock);

impl Environment for Clock {
    fn now(&self) -> Timestamp {
        self.0.now()
    }

    fn random(&self) -> u64 {
        1
    }

    fn server_url(&self) -> Option<Text> {
        Some("https://tabane.test".into())
    }
}

/// `content` follows the declarations of the variables `in` and `out`, and those given.
pub fn process(variables: &str, content: &str) -> String {
    format!(
        r#"<process name="shop" targetNamespace="urn:process" xmlns:s="urn:shop"
  xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable" xmlns:xsd="http://www.w3.org/2001/XMLSchema"
  xmlns:bpel="http://docs.oasis-open.org/wsbpel/2.0/process/executable">
<import namespace="urn:shop" location="shop.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
<partnerLinks>
  <partnerLink name="client" partnerLinkType="s:Trade" myRole="shop"/>
  <partnerLink name="supplier" partnerLinkType="s:Trade" partnerRole="shop"/>
</partnerLinks>
<variables><variable name="in" messageType="s:Order"/><variable name="out" messageType="s:Answer"/>{variables}</variables>
{content}</process>"#
    )
}

pub fn files(process: &str, others: &[(&str, &str)]) -> Vec<Resource> {
    let own = [
        ("shop.bpel", process),
        ("shop.wsdl", include_str!("shop.wsdl")),
    ];
    let file = |&(name, text): &(&str, &str)| Resource {
        name: name.into(),
        content: text.as_bytes().into(),
    };
    own.iter().chain(others).map(file).collect()
}

pub fn say(expression: &str) -> String {
    format!(
        r#"<assign><copy><from>{expression}</from><to variable="out" part="body"/></copy></assign>"#
    )
}

pub fn order(content: &str) -> Value {
    let xml = format!(r#"<s:order xmlns:s="urn:shop" region="east">{content}</s:order>"#);
    Map::from_iter([("body".into(), xml.as_str().into())]).into()
}

/// XML without its declarations of namespaces, its prefix `s`, or the `answer` around it.
pub fn short(xml: &str) -> String {
    let mut pieces = xml.split(" xmlns");
    let mut text = pieces.next().unwrap().to_owned();
    text.extend(pieces.map(|it| it.splitn(3, '"').nth(2).unwrap()));
    let text = text.replace("<s:", "<").replace("</s:", "</");
    let inner = text
        .strip_prefix("<answer>")
        .and_then(|it| it.strip_suffix("</answer>"));
    inner.unwrap_or(&text).to_owned()
}

pub struct Shop {
    engine: Engine,
    clock: Shared<Clock>,
}

impl Shop {
    pub fn new(variables: &str, content: &str) -> Self {
        Self::of(files(&process(variables, content), &[]))
    }

    /// Runs what the process saves as, so every test also shows that saving keeps its behaviour.
    pub fn of(files: Vec<Resource>) -> Self {
        let translation = tabane_bpel::translate("shop.bpel", &tabane_formats::importable(&files));
        let errors = translation.diagnostics.iter().filter(|it| it.is_error());
        assert_eq!(errors.map(|it| it.to_string()).collect::<Vec<_>>(), [""; 0]);
        let clock = Shared::new(Clock(VirtualClock::new(Timestamp::from_millis(
            1_893_456_000_000,
        ))));
        let store = Shared::new(MemoryStore::default());
        let engine = block_on(Engine::open(store, clock.clone(), Options::default())).unwrap();
        let shop = Self { engine, clock };
        shop.run(Deploy::definition(&translation.processes[0].source).unwrap());
        shop
    }

    fn run<C: Command>(&self, command: C) -> C::Output {
        block_on(self.engine.execute(&Caller::default(), command)).unwrap()
    }

    pub fn post(&self, operation: &str, data: Value) -> Message {
        self.run(SendMessage {
            name: format!("client.{operation}").into(),
            data,
            ..SendMessage::default()
        })
    }

    pub fn send(&self, operation: &str, id: &str) -> Message {
        self.post(operation, order(&format!("<s:id>{id}</s:id>")))
    }

    /// What has come of a message by now.
    pub fn answer(&self, sent: &Message) -> String {
        let message = match sent.state {
            MessageState::Waiting | MessageState::AwaitingReply => {
                let lookup = GetMessage { message: sent.id };
                &block_on(self.engine.get(&Caller::default(), lookup)).unwrap()
            }
            _ => sent,
        };
        match (&message.fault, message.reply.as_map()) {
            (Some(fault), _) => format!("fault {}", fault.name),
            (_, Some(parts)) => parts.values().map(|it| short(&it.to_text())).collect(),
            _ => message.state.label().to_owned(),
        }
    }

    pub fn call(&self, operation: &str, id: &str) -> String {
        self.answer(&self.send(operation, id))
    }

    pub fn job(&self) -> Assignment {
        let request = serde_json::json!({ "topic": "soap", "worker": "test" });
        let request: AcquireJobs = serde_json::from_value(request).unwrap();
        let caller = Caller::default();
        block_on(self.engine.acquire_jobs(&caller, None, request))
            .unwrap()
            .remove(0)
    }

    pub fn complete(&self, job: Assignment, outcome: Result<Value, Fault>) {
        self.run(CompleteJob {
            job: job.job.id,
            worker: job.job.worker,
            result: outcome.clone().unwrap_or_default(),
            fault: outcome.err(),
            ..CompleteJob::default()
        });
    }

    pub fn advance(&self, period: &str) {
        let until = Period::parse(period)
            .unwrap()
            .after(self.clock.now())
            .unwrap();
        while block_on(self.clock.0.step_towards(&self.engine, until)).unwrap() {}
    }

    pub fn history_bytes(&self) -> usize {
        let lookup = serde_json::json!({ "instance": self.instances()[0].id, "limit": 1000 });
        let lookup: history::GetHistory = serde_json::from_value(lookup).unwrap();
        let page = block_on(self.engine.get(&Caller::default(), lookup)).unwrap();
        serde_json::to_vec(&page).unwrap().len()
    }

    pub fn instances(&self) -> Vec<Instance> {
        let caller = Caller::default();
        let page = self
            .engine
            .list(&caller, InstanceQuery::default(), Paging::default());
        block_on(page).unwrap().items
    }
}

/// The answer of a process that does something between taking an order and replying.
pub fn answer_after(variables: &str, steps: &str) -> String {
    let shop = Shop::new(
        variables,
        &format!("<sequence>{START}{steps}{REPLY}</sequence>"),
    );
    let lines = r#"<s:id>7</s:id><s:line>tea</s:line><s:line>rice</s:line>"#;
    shop.answer(&shop.post("ask", order(lines)))
}
