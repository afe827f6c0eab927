//! Flowable's REST API and Tabane's extensions to it. It only translates: the rules are the runtime's.

mod conventions;
mod executions;
mod extensions;
mod history;
mod identity;
mod instances;
mod management;
mod operations;
mod repository;
mod soap;
mod starts;
mod subscriptions;
mod tasks;
mod workers;

use utoipa_axum::router::OpenApiRouter;

use crate::AppState;
use conventions::Routes;

pub fn router() -> OpenApiRouter<AppState> {
    const PROCESS_API: &str = "/process-api";
    let mut routes = Routes::new();
    routes.group(PROCESS_API, "Repository", repository::routes);
    routes.group(PROCESS_API, "Process instances", instances::routes);
    routes.group(PROCESS_API, "Tasks", tasks::routes);
    routes.group(PROCESS_API, "Executions and events", executions::routes);
    routes.group(PROCESS_API, "History", history::routes);
    routes.group(PROCESS_API, "Management", management::routes);
    routes.group(PROCESS_API, "Identity", identity::routes);
    routes.group(PROCESS_API, "Extensions", extensions::routes);
    routes.group(PROCESS_API, "SOAP", soap::routes);
    routes.group(PROCESS_API, "Engine", operations::routes);
    routes.group("/external-job-api", "External workers", workers::routes);
    routes.finish()
}
