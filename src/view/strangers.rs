//! Which members share a pod, when only the broker can be asked.

use std::collections::{BTreeMap, HashMap};

use crate::lag::Member;

/// Numbers the members' pods. One address is one pod, unless it shows the same client id twice: the
/// consumers of a process are numbered apart, so those are pods behind one NAT or proxy address.
pub fn guess_pods(members: Vec<&Member>) -> Vec<(u32, &Member)> {
    let mut seen: HashMap<(&str, &str), u32> = HashMap::new();
    let mut pods: BTreeMap<(&str, u32), Vec<&Member>> = BTreeMap::new();
    for member in members {
        let namesakes = seen.entry((&member.host, &member.client_id)).or_default();
        pods.entry((&member.host, *namesakes))
            .or_default()
            .push(member);
        *namesakes += 1;
    }
    let numbered = (0..).zip(pods.into_values());
    numbered
        .flat_map(|(pod, members)| members.into_iter().map(move |member| (pod, member)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pods_of(members: &[(&str, &str)]) -> Vec<u32> {
        let member = |(host, client_id): &(&str, &str)| Member {
            host: host.to_string(),
            client_id: client_id.to_string(),
            ..Member::default()
        };
        let members: Vec<_> = members.iter().map(member).collect();
        let pods = guess_pods(members.iter().collect());
        pods.into_iter().map(|(pod, _)| pod).collect()
    }

    #[test]
    fn threads_share_a_pod_and_namesakes_behind_one_address_do_not() {
        let threads = [("a", "c-1"), ("a", "c-2"), ("b", "c-1"), ("b", "c-2")];
        let hidden = [
            ("nat", "c-1"),
            ("nat", "c-2"),
            ("nat", "c-1"),
            ("nat", "c-2"),
        ];

        assert_eq!(pods_of(&threads), [0, 0, 1, 1]);
        assert_eq!(pods_of(&hidden), [0, 0, 1, 1]);
    }
}
