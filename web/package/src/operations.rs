//! The one list of what JavaScript can ask of an embedded engine.

/// Hands the list to a macro. An operation's number is its position in it.
///
/// A `command`, `lookup` or `query` has the output of its trait. A `method` is a function of
/// `host::methods`, and states its own.
#[macro_export]
macro_rules! operations {
    ($take:ident) => {
        use tabane_runtime::{batches, instances, jobs, people, purge, repository, workload};
        use $crate::shapes;

        tabane_runtime::plain_operations! {
            $take
            method deploy(shapes::DeployFiles) -> shapes::Deployed;
            method delete_deployment(repository::DeleteDeployment) -> ();
            method get_resource(repository::GetResource) -> shapes::Bytes;
            method get_source(repository::GetSource) -> shapes::Bytes;
            method get_outcome(instances::GetOutcome) -> Option<instances::Instance>;
            method purge(purge::Purge) -> purge::Purged;
            method work_in_progress(batches::WorkInProgress) -> Vec<batches::ActivityLoad>;
            method count_work(workload::CountWork) -> Vec<workload::ActivityCount>;
            method acquire_jobs(jobs::AcquireJobs) -> Vec<jobs::Assignment>;
            method get_caller(people::GetUser) -> tabane_runtime::Caller;
            command complete_jobs(jobs::CompleteJobs);
            method open(shapes::Setup) -> tabane_runtime::Text;
            method tick(()) -> Option<i64>;
            method release_own_jobs(()) -> ();
        }
    };
}
