//! The pods of a group by name, whether they are ours, a workload's, or known only to the broker.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::wording::printable;
use crate::api::PodState;
use crate::lag::Member;
use crate::plan::numbered_members;
use crate::view::{PodView, Sight, View};

pub(super) struct Reader<'a> {
    pub name: Arc<str>,
    pub state: PodState,
    pub members: Vec<&'a Member>,
    pub pod: Option<&'a PodView>,
}

pub(super) struct Readers<'a> {
    /// By the numbers that the fleet's owners have.
    pub joined: BTreeMap<u32, Reader<'a>>,
    /// The pods that have no member.
    pub absent: Vec<Reader<'a>>,
}

impl<'a> Readers<'a> {
    pub fn of(view: &View<'a>) -> Self {
        let mut members: BTreeMap<u32, Vec<&Member>> = BTreeMap::new();
        for (number, member) in numbered_members(view) {
            members.entry(number).or_default().push(member);
        }
        let ours: HashMap<&str, &PodView> = (view.pods.iter())
            .flat_map(|pod| view.members_of(pod).map(move |it| (it.id.as_str(), pod)))
            .collect();
        let guests = view.guest.iter().flat_map(|guest| &guest.pods);
        let guests_at: HashMap<&str, &str> = (guests.clone())
            .filter_map(|pod| Some((pod.ip.as_deref()?, pod.name.as_str())))
            .collect();
        let traced = can_trace(members.values().flatten().copied(), &guests_at);
        let knows_its_own = match view.guest {
            Some(guest) => traced || guest.pods.is_empty(),
            None => view.spec.template.is_some() && view.witness.sight != Sight::Blind,
        };

        let reader = |members: Vec<&'a Member>| {
            let first = members[0];
            let pod = ours.get(first.id.as_str()).copied();
            let name = pod.map(|pod| pod.name.as_str());
            let name = name.or_else(|| guests_at.get(first.host.as_str()).copied());
            let is_idle = members.iter().all(|member| member.partitions.is_empty());
            Reader {
                name: name.map_or_else(|| name_of(first).into(), Arc::from),
                state: match pod {
                    Some(pod) if pod.deleted.is_some() => PodState::Stopping,
                    None if name.is_none() && knows_its_own => PodState::Foreign,
                    _ if is_idle && !view.is_rebalancing() => PodState::Idle,
                    _ => PodState::Reading,
                },
                members,
                pod,
            }
        };
        let joined: BTreeMap<_, _> = (members.into_iter())
            .map(|(number, members)| (number, reader(members)))
            .collect();

        let named: HashSet<&str> = joined.values().map(|reader| &*reader.name).collect();
        let ours = view.pods.iter().map(|pod| (&pod.name, Some(pod)));
        let guests = guests.filter(|_| traced || joined.is_empty());
        let absent = (ours.chain(guests.map(|pod| (&pod.name, None))))
            .filter(|(name, _)| !named.contains(name.as_str()))
            .map(|(name, pod)| Reader {
                name: name.as_str().into(),
                state: match pod {
                    Some(pod) if pod.deleted.is_some() => PodState::Stopping,
                    Some(pod) if pod.stuck.is_some() || pod.node_lost => PodState::Failing,
                    _ => PodState::Starting,
                },
                members: vec![],
                pod,
            })
            .collect();
        Self { joined, absent }
    }

    pub fn all(&self) -> impl Iterator<Item = &Reader<'a>> {
        self.joined.values().chain(&self.absent)
    }

    pub fn in_state(&self, state: PodState) -> impl Iterator<Item = &Reader<'a>> {
        self.all().filter(move |reader| reader.state == state)
    }
}

/// Whether addresses tell which members are in a workload's pods. In a classic group a static member
/// goes on showing its predecessor's, so one from elsewhere may be in any pod that seems to have none.
fn can_trace<'a>(members: impl Iterator<Item = &'a Member>, pods_at: &HashMap<&str, &str>) -> bool {
    let (here, elsewhere): (Vec<&Member>, Vec<&Member>) =
        members.partition(|it| pods_at.contains_key(it.host.as_str()));
    let occupied: HashSet<&str> = here.iter().map(|it| it.host.as_str()).collect();
    let may_have_moved =
        occupied.len() < pods_at.len() && elsewhere.iter().any(|it| it.instance_id.is_some());
    !here.is_empty() && !may_have_moved
}

/// For a member whose pod is not known.
pub(super) fn name_of(member: &Member) -> String {
    printable(&format!("{}@{}", member.name(), member.host))
}
