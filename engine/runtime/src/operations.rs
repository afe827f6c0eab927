//! The names by which JavaScript asks for things, whether the engine is in its thread or on a server.

/// Hands a macro the operations that are simply one `command`, `lookup` or `query`, and then whatever
/// follows the macro's name.
#[macro_export]
macro_rules! plain_operations {
    ($take:ident $($more:tt)*) => {
        $take! {
            lookup get_deployment($crate::repository::GetDeployment);
            query deployments($crate::repository::DeploymentQuery);
            lookup get_definition($crate::repository::GetDefinition);
            lookup get_labels($crate::repository::GetLabels);
            query definitions($crate::repository::DefinitionQuery);
            command suspend_definition($crate::repository::SuspendDefinition);
            command save_draft($crate::repository::SaveDraft);
            command delete_draft($crate::repository::DeleteDraft);
            lookup get_draft($crate::repository::GetDraft);
            query drafts($crate::repository::DraftQuery);

            command start($crate::instances::StartInstance);
            command terminate($crate::instances::TerminateInstance);
            command suspend($crate::instances::SuspendInstance);
            command set_variables($crate::instances::SetVariables);
            lookup get_instance($crate::instances::GetInstance);
            query instances($crate::instances::InstanceQuery);
            lookup get_activities($crate::instances::GetActivities);
            lookup get_history($crate::history::GetHistory);
            command migrate($crate::migration::Migrate);
            lookup check_migration($crate::migration::Migrate);

            query tasks($crate::tasks::TaskQuery);
            lookup get_task($crate::tasks::GetTask);
            command claim_task($crate::tasks::ClaimTask);
            command release_task($crate::tasks::ReleaseTask);
            command delegate_task($crate::tasks::DelegateTask);
            command resolve_task($crate::tasks::ResolveTask);
            command complete_task($crate::tasks::CompleteTask);
            command complete_tasks($crate::tasks::CompleteTasks);
            command create_task($crate::tasks::CreateTask);
            command update_task($crate::tasks::UpdateTask);
            command cancel_task($crate::tasks::CancelTask);
            command add_comment($crate::tasks::AddComment);
            command take_out($crate::batches::TakeOut);

            query jobs($crate::jobs::JobQuery);
            lookup get_job($crate::jobs::GetJob);
            command complete_job($crate::jobs::CompleteJob);
            command fail_job($crate::jobs::FailJob);
            command extend_lease($crate::jobs::ExtendLease);
            command release_job($crate::jobs::ReleaseJob);

            command send($crate::messages::SendMessage);
            lookup get_message($crate::messages::GetMessage);
            query messages($crate::messages::MessageQuery);
            command signal($crate::signals::SendSignal);
            query waits($crate::waits::WaitQuery);
            command fire_timer($crate::waits::FireTimer);

            query incidents($crate::incidents::IncidentQuery);
            command retry_incident($crate::incidents::RetryIncident);
            command skip_activity($crate::incidents::SkipActivity);
            command move_instance($crate::incidents::MoveInstance);

            command save_user($crate::people::SaveUser);
            command delete_user($crate::people::DeleteUser);
            lookup get_user($crate::people::GetUser);
            query users($crate::people::UserQuery);
            command save_group($crate::people::Group);
            command delete_group($crate::people::DeleteGroup);
            lookup get_group($crate::people::GetGroup);
            query groups($crate::people::GroupQuery);
            command set_membership($crate::people::SetMembership);

            $($more)*
        }
    };
}
