<!-- The user and the names that the TCK's tests expect. The runner fills in the hash. -->
<postern>
  <user name="j2ee" password-hash="@HASH@" roles="tester"/>
  <space name="default">
    <allow role="tester" to="all" on="#"/>
    <jndi>
      <factory name="MyConnectionFactory"/>
      <factory name="MyQueueConnectionFactory"/>
      <factory name="MyTopicConnectionFactory"/>
      <factory name="DURABLE_SUB_CONNECTION_FACTORY" client-id="cts"/>
      <queue name="MY_QUEUE" destination="MY_QUEUE"/>
      <queue name="MY_QUEUE2" destination="MY_QUEUE2"/>
      <queue name="testQ0" destination="testQ0"/>
      <queue name="testQ1" destination="testQ1"/>
      <queue name="testQ2" destination="testQ2"/>
      <queue name="testQueue2" destination="testQueue2"/>
      <queue name="Q2" destination="Q2"/>
      <topic name="MY_TOPIC" destination="MY_TOPIC"/>
      <topic name="MY_TOPIC2" destination="MY_TOPIC2"/>
      <topic name="testT0" destination="testT0"/>
      <topic name="testT1" destination="testT1"/>
      <topic name="testT2" destination="testT2"/>
    </jndi>
  </space>
</postern>
