var E,Fn,nn,_e,en,_t,In,bt,Un,on,tn,Pr,Qe=Symbol.for("pv"),vt={},yt=[],Rr=/^m(i|n|o|s|text|space)$/,Dn=Array.isArray,rn=yt.slice,Ae=Object.assign;function Te(t){t&&t.parentNode&&t.remove()}function Hn(t,e,n){var o,r,i,s={},a=arguments.length;for(i in e)i=="key"?o=e[i]:i=="ref"&&typeof t!="function"?r=e[i]:s[i]=e[i];return a>2&&(s.children=a>3?rn.call(arguments,2):n),Je(t,s,o,r,null)}function Je(t,e,n,o,r){var i={type:t,props:e,key:n,ref:o,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Qe,__v:r||++Fn,__i:-1,__u:0};return!r&&E.vnode&&E.vnode(i),i}function A(t){return t.children}function He(t,e){this.props=t,this.context=e,this.__g=0}function $e(t,e){if(e!=null){for(var n;e<t.__k.length;e++)if((n=t.__k[e])&&n.__e)return n.__e;if(typeof t.type!="function"||t.props.__P)return null}return t.__&&$e(t.__,t.__i+1)}function Pn(t){(8&t.__g||(t.__g|=8,_e.push(t),_t++))&&en==E.debounceRendering||((en=E.debounceRendering)||queueMicrotask)(Wn)}function Wn(){try{for(var t,e,n,o,r,i,s,a=1;_e.length;)if(E.__k&&E.__k(),_e.length>a&&_e.sort(In),t=_e.shift(),a=_e.length,t&&8&t.__g&&(r=t.__P)&&(o=(e=t.__v).__e,i=[],s=[],(n=Ae({constructor:Qe},e)).__v=e.__v+1,E.vnode&&E.vnode(n),an(r,n,e,t.__n,r.namespaceURI,32&e.__u?[o]:null,i,o||$e(e),32&e.__u,s),n.__v=e.__v,n.__.__k[n.__i]=n,Bn(i,n,s),e.__=e.__e=null,n.__e!=o))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.some(function(l){return l&&(n.__e=l.__e)})}finally{(_t=_e.length)&&(en||queueMicrotask)(Wn)}}function jn(t,e,n,o,r,i,s,a,l,f,u){var m,h,p,d,y,g,_,b=o.__k||yt;for(Dn(e)||(e=[e]),l=Fr(n,e,b,l,g=e.length),m=0;m<g;m++)(p=n.__k[m])!=null&&(h=~p.__i&&b[p.__i]||vt,p.__i=m,_=an(t,p,h,r,i,s,a,l,f,u),d=p.__e,(h.ref!=p.ref||8&h.__u)&&(h.ref&&sn(h.ref,null,p,h),p.ref&&u.push(p.ref,p.__c||d,p)),y=y||d,!(4&p.__u)||p.__v&&l&&l==h.__e&&typeof p.type=="function"?typeof p.type=="function"&&_!==void 0?l=_:d&&(l=d.nextSibling):l=Kn(p,l,t,!h.__v),h.__&&(h.__=h.__e=null),p.__u&=-21);return n.__e=y,l}function Fr(t,e,n,o,r){var i,s,a,l,f,u,m,h,p,d=n.length,y=d,g=0,_=0,b=t.__k=Array(r);for(i=0;i<r;i++)(s=e[i])!=null&&typeof s!="boolean"&&typeof s!="function"?(typeof s!="object"||s.constructor===String?s=b[i]=Je(null,s):Dn(s)?s=b[i]=Je(A,{children:s}):s.constructor===Qe&&s.__b?s=b[i]=Je(s.type,s.props,s.key,s.ref,s.__v):b[i]=s,l=i+g,s.__=t,s.__b=t.__b+1,a=null,~(f=s.__i=Ir(s,n,l,y))&&(y--,(a=n[f])&&(a.__u|=2)),a&&a.__v?(s.__u|=16,f==l-1?g--:f==l+1?g++:f!=l&&(f>l?g--:g++,_=1)):(~f||(r>d?g--:r<d&&g++),typeof s.type!="function"&&(s.__u|=4))):b[i]=null;if(_){for(u=[],m=[],i=0;i<r;i++)if((s=b[i])&&16&s.__u){for(g=0,h=u.length;g<h;)u[p=g+h>>1]<s.__i?g=p+1:h=p;u[g]=s.__i,m[i]=g+1}for(g=u.length;i--;)m[i]&&(m[i]==g?g--:b[i].__u|=4)}if(y)for(i=0;i<d;i++)!(a=n[i])||2&a.__u||(a.__e==o&&(o=$e(a)),ln(a,a));return o}function Kn(t,e,n,o){var r,i,s,a,l;if(typeof t.type=="function"){if(t.props.__P)return e;if(r=t.__k)for(i=0;i<r.length;i++)(s=r[i])&&(s.__=t,e=Kn(s,e,n,!1));return e}for(e&&!e.parentNode&&(e=$e(t))&&!e.parentNode&&(e=null),a=t.__e,l=e;l&&l.nodeType==8;)l=l.nextSibling;for(a!=l&&(!o&&n.moveBefore&&a.parentNode?n.moveBefore(a,e):n.insertBefore(a,e||null)),e=a;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Ir(t,e,n,o){var r,i=t.key,s=t.type,a=e[n],l=a&&!(2&a.__u);if(a===null&&i==null||l&&i==a.key&&s==a.type)return n;if(o>(l?1:0)){for(r=n-1;r>=0;r--)if((a=e[r])&&!(2&a.__u)&&i==a.key&&s==a.type)return r;for(r=n+1;r<e.length;r++)if((a=e[r])&&!(2&a.__u)&&i==a.key&&s==a.type)return r}return-1}function Rn(t,e,n){n==null&&(n=""),e[0]=="-"?t.setProperty(e,n):t[e]=n}function dt(t,e,n,o,r){var i,s;if(e=="style")if(typeof n=="string")t.style.cssText=n;else{if(typeof o=="string"&&(t.style.cssText=o=""),o)for(e in o)n&&e in n||Rn(t.style,e);if(n)for(e in n)o&&n[e]===o[e]||Rn(t.style,e,n[e])}else if(e[0]=="o"&&e[1]=="n")typeof n!="function"&&(n=null),(t.__e||(t.__e={}))[e]=n,n&&typeof o=="function"||(s=tn[e]||(tn[e]=Ur(e)),(t.__a||(t.__a={}))[e]=on,i=e!=(e=e.replace(Un,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),n?t.addEventListener(e,s,i):t.removeEventListener(e,s,i));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in t)try{return void(t[e]=n??"")}catch{}if(typeof n=="function")return;n==null||n===!1&&e[4]!="-"?t.removeAttribute(e):t.setAttribute(e,e=="popover"&&n==1?"":n)}}function Ur(t){return function(e){var n=this.__e;if(n){if(n=n[t],e[bt]==null)e[bt]=on++;else if(e[bt]<this.__a[t])return;return n(E.event?E.event(e):e)}}}function an(t,e,n,o,r,i,s,a,l,f){var u,m,h,p,d,y,g,_,b,w,v,k,O,L,T,j,N,K,F=e.type;if(e.constructor!==Qe)return null;128&n.__u&&(l=32&n.__u,u=n.__c.__z)&&(e.__u|=l,m=i=[],u.nodeType==8?a=gt(u,i):i.push(u),a=i[0]||a),(u=E.__b)&&u(e);e:if(typeof F=="function"){h=s.length;try{if(_=e.props,b=(u=F.prototype)&&u.render,w=(u=F.contextType)&&o[u.__c],v=u?w?w.props.value:u.__:o,(p=n.__c)?(e.__c=p,2&p.__g&&(p.__g|=1)):(b?e.__c=p=new F(_,v):(e.__c=p=new He(_,v),p.constructor=F,p.render=Hr),w&&w.sub(p),p.state||(p.state={}),p.__n=o,p.__g|=8,p.__h=[],p.__k=[]),b&&(p.__s||(p.__s=p.state),F.getDerivedStateFromProps&&(p.__s==p.state&&(p.__s=Ae({},p.__s)),Ae(p.__s,F.getDerivedStateFromProps(_,p.__s)))),d=p.props,y=p.state,p.__v=e,n.__c){if(_!==d&&b&&!F.getDerivedStateFromProps&&p.componentWillReceiveProps&&p.componentWillReceiveProps(_,v),e.__v==n.__v&&!(8&p.__g)||!(4&p.__g)&&p.shouldComponentUpdate&&p.shouldComponentUpdate(_,p.__s,v)===!1){e.__v!=n.__v&&(p.props=_,p.state=p.__s,p.__g&=-9),e.__e=n.__e,e.__k=n.__k,e.__k.some(function(V){V&&(V.__=e)}),yt.push.apply(p.__h,p.__k),p.__k=[],p.__h.length&&s.push(p),a=$e(n);break e}p.componentWillUpdate&&p.componentWillUpdate(_,p.__s,v),b&&p.componentDidUpdate&&p.__h.push(function(){p.componentDidUpdate(d,y,g)})}else b&&!F.getDerivedStateFromProps&&p.componentWillMount&&p.componentWillMount(),b&&p.componentDidMount&&p.__h.push(p.componentDidMount);p.context=v,p.props=_,p.__P=t,p.__g&=-5,k=E.__r,O=b?1:25;do p.__g&=-9,k&&k(e),u=p.render(p.props,p.state=p.__s,p.context);while(8&p.__g&&--O);b&&(yt.push.apply(p.__h,p.__k),p.__k=[]),p.state=p.__s,p.getChildContext&&(o=Ae({},o,p.getChildContext())),b&&n.__c&&p.getSnapshotBeforeUpdate&&(g=p.getSnapshotBeforeUpdate(d,y)),L=u&&u.type===A&&u.key==null?u.props.children:u,_.__P&&(u=a,r=(t=_.__P).namespaceURI,l=i=null,n.props&&n.props.__P!=t&&(n.__k.some(function(V){V&&ln(V,V)}),n.__k=null),a=n.__k&&$e(n,0)),a=jn(t,L,e,n,o,r,i,s,a,l,f),_.__P&&(e.__e=null,a=u),e.__u&=-161,m&&m.some(Te),p.__h.length&&s.push(p),1&p.__g&&(p.__g&=-4)}catch(V){if(s.length=h,e.__v=null,l||i)if(V&&V.then){if(e.__u|=128|l,i){for(~(N=i.indexOf(a||void 0))||(N=i.length);(K=i[N-1])&&K.nodeType==8;)N--;for(;N<i.length;N++)if(K=i[N])if(i[N]=null,T){if(K==j)break}else{if(K.nodeType!=8)break;K.data.startsWith("$s")&&(j=gt(T=K))}}if(!T){for(;a&&a.nodeType==8&&a.nextSibling;)a=a.nextSibling;T=a}(u=gt(T=e.__c.__z||(e.__c.__z=T)))?(e.__e=T,a=u):e.__e=a,a=a&&a.nextSibling}else i&&i.some(Te);else e.__e=n.__e;e.__k||(e.__k=n.__k||[]),e.__k.some(function(M){M&&(M.__=e)}),V&&V.then||zn(e),(u=n.__c)&&u.__v!=e&&((e.__c=u).__v=e),E.__e(V,e,n)}}else a=e.__e=Dr(n.__e,e,n,o,r,i,s,l,f,t);return(u=E.diffed)&&u(e),a}function gt(t,e){if(t&&t.nodeType==8&&t.data.startsWith("$s"))for(var n=1;t=t.nextSibling;){if(t.nodeType==8){if(t.data.startsWith("$s"))n++;else if(t.data.startsWith("/$s")&&!--n)return t}e&&e.push(t)}}function zn(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(zn))}function Bn(t,e,n){for(var o=0;o<n.length;)sn(n[o++],n[o++],n[o++]);E.__c&&E.__c(e,t),t.some(function(r){try{t=r.__h,r.__h=[],t.some(function(i){i.call(r)})}catch(i){E.__e(i,r.__v)}})}function Dr(t,e,n,o,r,i,s,a,l,f){var u,m,h,p,d,y,g,_,b=n.props||vt,w=e.props,v=e.type;if(v=="svg"?r="http://www.w3.org/2000/svg":v=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),i){for(u=0;u<i.length;u++)if((d=i[u])&&(v?d.localName==v:d.nodeType==3)){t=d,i[u]=null;break}}if(!t){if(_=f.ownerDocument||document,!v)return _.createTextNode(w);t=_.createElementNS(r,v,w.is?w:f),a&&(E.__m&&E.__m(e,i),a=!1),i=null}if(v){if(f=v=="template"&&t.content||t,i=v=="textarea"&&w.defaultValue!=null?null:i&&rn.call(f.childNodes),!a&&i)for(b={},u=0;u<t.attributes.length;u++)b[(d=t.attributes[u]).name]=d.value;for(u in b)d=b[u],u=="dangerouslySetInnerHTML"?h=d:u=="children"||u in w||u=="value"&&"defaultValue"in w||u=="checked"&&"defaultChecked"in w||dt(t,u,null,d,r);for(u in w)d=w[u],u=="children"?p=d:u=="dangerouslySetInnerHTML"?m=d:u=="value"?y=d:u=="checked"?g=d:a&&typeof d!="function"||b[u]===d||dt(t,u,d,b[u],r);m?(a||h&&(m.__html==h.__html||m.__html==t.innerHTML)||(t.innerHTML=m.__html),e.__k=[]):(h&&(t.textContent=""),(v=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Rr.test(v))&&(r="http://www.w3.org/1999/xhtml"),jn(f,p,e,n,o,r,i,s,i?i[0]:n.__k&&$e(n,0),a,l),i&&i.some(Te)),a&&v!="textarea"||(u="value",v=="progress"&&y==null?t.removeAttribute(u):y==null||y===t[u]&&(v!="progress"||y)||dt(t,u,y,b[u],r),u="checked",g!=null&&g!=t[u]&&dt(t,u,g,b[u],r))}else b===w||a&&t.data==w||(t.data=w);return t}function sn(t,e,n,o){try{typeof t=="function"?e?e.__x=t(e)||1:o&&(o=o.__c||o.__e)&&(e=o.__x)&&(o.__x=null,typeof e=="function"?e():t(null)):t.current=e}catch(r){E.__e(r,n)}}function ln(t,e,n){var o,r,i,s;if(E.unmount&&E.unmount(t),!(o=t.ref)||o.current&&o.current!=t.__e||sn(o,null,e,t),o=t.__c){if(o.componentWillUnmount)try{o.componentWillUnmount()}catch(a){E.__e(a,e)}o.__P=o.__n=null}if(o=t.__k)for(s=0;s<o.length;s++)o[s]&&ln(o[s],e,typeof t.type!="function"||n&&!t.props.__P);n||((o=t.__c)&&(o=o.__z)&&(r=gt(o,i=[]))&&(o==t.__e&&i.some(Te),Te(r),Te(o)),Te(t.__e)),t.__e=t.__c=t.__=null}function Hr(t,e,n){return this.constructor(t,n)}function cn(t,e){var n,o,r,i;E.__&&E.__(t,e),e.nodeType==9&&(e=e.documentElement),o=(n=t&&32&t.__u)?null:e.__k,e.__k=Je(A,{children:[t]}),r=[],i=[],an(e,e.__k,o||vt,vt,e.namespaceURI,o?null:e.firstChild?rn.call(e.childNodes):null,r,o?o.__e:e.firstChild,n,i),Bn(r,e.__k,i),e.__k.props.children=null}E={__e:function(t,e,n,o){for(var r,i,s;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((s=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(i.getDerivedStateFromError(t)),r.componentDidCatch&&(r.componentDidCatch(t,o||{}),s=1),s&&8&r.__g)return void(r.__g|=2)}catch(a){t=a}}throw _t=0,t}},Fn=0,nn=function(t){return t!=null&&t.constructor===Qe},He.prototype.setState=function(t,e){var n=this.__s;n&&n!=this.state||(n=this.__s=Ae({},this.state)),typeof t=="function"&&(t=t(Ae({},n),this.props)),t&&(Ae(n,t),this.__v&&(e&&this.__k.push(e),Pn(this)))},He.prototype.forceUpdate=function(t){this.__v&&(this.__g|=4,t&&this.__h.push(t),Pn(this))},He.prototype.render=A,_e=[],_t=0,In=function(t,e){return t.__v.__b-e.__v.__b},bt=Symbol(),Un=/(PointerCapture)$|Capture$/i,on=0,tn={},Pr=0;var Qn,Q,Vn,un=Object.is,xt=0,eo=[],wt=[],G=E,qn=G.__r,Gn=G.diffed,Xn=G.__c,Yn=G.unmount;function tt(t){var e=Qn++;G.__h&&G.__h(Q,e,xt||t),xt=0;var n=Q.__H||(Q.__H={__:[],__h:[]});return n.__[e]||(n.__[e]={})}function I(t){return xt=1,Wr(oo,t)}function Wr(t,e,n){var o,r=tt(2);return r.t=t,r.__c||(r.__=[n?n(e):oo(void 0,e),function(i){var s=(r.__N||r.__)[0],a=r.t(s,i);un(s,a)||(r.__N=[a,r.__[1]],r.__c.setState({}))}],r.__c=Q,Q.__f||(Q.__f=!0,Q.shouldComponentUpdate=(o=Q.shouldComponentUpdate,function(i,s,a){var l=this.__H;if(!l)return!0;var f=!1,u=this.props!=i;if(l.__.some(function(h){h.__N&&(f=!0,un(h.__[0],h.__N[0])||(u=!0))}),o){var m=o.call(this,i,s,a);return f?m||u:m}return!f||u}))),r.__}function nt(t,e){var n=tt(3);!G.__s&&pn(n.__H,e)&&(n.__P=!0,n.__=t,n.u=e,Q.__H.__h.push(n))}function Ee(t,e){var n=tt(4);!G.__s&&pn(n.__H,e)&&(n.__P=!1,n.__=t,n.u=e,Q.__h.push(n))}function J(t){return xt=5,$(function(){return{current:t}},[])}function $(t,e){var n=tt(7);return pn(n.__H,e)&&(n.__=t(),n.__H=e),n.__}function to(){for(var t=tt(11),e=Q.__v;!t.__;){var n=e.__c||e,o=n.__m||!e.__&&(n.__m=["P0",0]);o&&(t.__=o[0]+"-"+o[1]++),e=e.__}return t.__}function no(t){for(var e,n=[],o=function(){try{et(e)}catch(r){t?G.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},n.push(e))}};e=wt.shift();)o();wt=n}function jr(){var t;do for(no(1);t=eo.shift();){var e=t.__H;if(t.__P&&e)try{e.__h.some(et),e.__h.some(fn),e.__h=[]}catch(n){e.__h=[],G.__e(n,t.__v)}}while(wt.length)}G.__k=no,G.__r=function(t){qn&&qn(t);var e=t.__c,n=e.__H;n&&(Q==e?e.__h=[]:(n.__h.some(et),n.__h.some(fn)),n.__h=[],n.__.some(function(o){o.__N&&(o.__=o.__N),o.u=o.__N=void 0})),Q=e,Qn=0},G.diffed=function(t){Gn&&Gn(t);var e=t.__c;e&&e.__H&&(e.__H.__h.length&&Jn(eo.push(e)),e.__H.__.some(function(n){n.u&&(n.__H=n.u)})),Q=null},G.__c=function(t,e){e.some(function(n){try{n.__h.some(et),n.__h=n.__h.filter(function(o){return!o.__||fn(o)})}catch(o){n.__h=[function(){throw o}]}}),Xn&&Xn(t,e)},G.unmount=function(t){Yn&&Yn(t);var e,n,o=t.__c;o&&o.__H&&(o.__H.__.some(function(r){try{if(r.__P&&r.__c){if(n===void 0){for(n=t.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}r.__P=n,Jn(wt.push(r))}else et(r)}catch(i){e=i}}),o.__H=void 0,e&&G.__e(e,o.__v))};var Zn=typeof requestAnimationFrame=="function";function Kr(t){var e=function(){clearTimeout(n),Zn&&cancelAnimationFrame(o),setTimeout(t)},n=setTimeout(e,35),o=Zn&&requestAnimationFrame(e)}function Jn(t){t!=1&&Vn==G.requestAnimationFrame||((Vn=G.requestAnimationFrame)||Kr)(jr)}function et(t){var e=t.__c;typeof e=="function"&&(t.__c=void 0,e())}function fn(t){t.__c=t.__()}function pn(t,e){return!t||t.length!=e.length||e.some(function(n,o){return!un(n,t[o])})}function oo(t,e){return typeof e=="function"?e(t):e}var zr=Symbol.for("preact-signals");function Ct(){if(pe>1)pe--;else{var t,e=!1;for((function(){var r=Mt;for(Mt=void 0;r!==void 0;){var i=r.S;if(i.v===r.v)for(var s=i.t;s!==void 0;s=s.x)s.i===r.i&&(s.i=i.i);r=r.o}})();rt!==void 0;){var n=rt;for(rt=void 0,kt++;n!==void 0;){var o=n.u;if(n.u=void 0,n.f&=-3,!(8&n.f)&&io(n))try{n.c()}catch(r){e||(t=r,e=!0)}n=o}}if(kt=0,pe--,e)throw t}}function ne(t){if(pe>0)return t();mn=++Br,pe++;try{return t()}finally{Ct()}}var ot,H=void 0;function Le(t){var e=H,n=ot;H=void 0,ot=void 0;try{return t()}finally{H=e,ot=n}}var rt=void 0,pe=0,kt=0,Br=0,mn=0,Mt=void 0,St=0;function ro(t){if(H!==void 0){var e=t.n;if(e===void 0||e.t!==H)return e={i:0,S:t,p:H.s,n:void 0,t:H,e:void 0,x:void 0,r:e},H.s!==void 0&&(H.s.n=e),H.s=e,t.n=e,32&H.f&&t.S(e),e;if(e.i===-1)return e.i=0,e.n!==void 0&&(e.n.p=e.p,e.p!==void 0&&(e.p.n=e.n),e.p=H.s,e.n=void 0,H.s.n=e,H.s=e),e}}function z(t,e){this.v=t,this.i=0,this.n=void 0,this.t=void 0,this.l=0,this.W=e?.watched,this.Z=e?.unwatched,this.name=e?.name}z.prototype.brand=zr;z.prototype.h=function(){return!0};z.prototype.S=function(t){var e=this,n=this.t;n!==t&&t.e===void 0&&(t.x=n,this.t=t,n!==void 0?n.e=t:Le(function(){var o;(o=e.W)==null||o.call(e)}))};z.prototype.U=function(t){var e=this;if(this.t!==void 0){var n=t.e,o=t.x;n!==void 0&&(n.x=o,t.e=void 0),o!==void 0&&(o.e=n,t.x=void 0),t===this.t&&(this.t=o,o===void 0&&Le(function(){var r;(r=e.Z)==null||r.call(e)}))}};z.prototype.subscribe=function(t){var e=this;return oe(function(){var n=e.value;Le(function(){return t(n)})},{name:"sub"})};z.prototype.valueOf=function(){return this.value};z.prototype.toString=function(){return this.value+""};z.prototype.toJSON=function(){return this.value};z.prototype.peek=function(){var t=this;return Le(function(){return t.value})};Object.defineProperty(z.prototype,"value",{get:function(){var t=ro(this);return t!==void 0&&(t.i=this.i),this.v},set:function(t){if(t!==this.v){if(kt>100)throw new Error("Cycle detected");(function(n){pe!==0&&kt===0&&n.l!==mn&&(n.l=mn,Mt={S:n,v:n.v,i:n.i,o:Mt})})(this),this.v=t,this.i++,St++,pe++;try{for(var e=this.t;e!==void 0;e=e.x)e.t.N()}finally{Ct()}}}});function D(t,e){return new z(t,e)}function io(t){for(var e=t.s;e!==void 0;e=e.n)if(e.S.i!==e.i||!e.S.h()||e.S.i!==e.i)return!0;return!1}function ao(t){for(var e=t.s;e!==void 0;e=e.n){var n=e.S.n;if(n!==void 0&&(e.r=n),e.S.n=e,e.i=-1,e.n===void 0){t.s=e;break}}}function so(t){for(var e=t.s,n=void 0;e!==void 0;){var o=e.p;e.i===-1?(e.S.U(e),o!==void 0&&(o.n=e.n),e.n!==void 0&&(e.n.p=o)):n=e,e.S.n=e.r,e.r!==void 0&&(e.r=void 0),e=o}t.s=n}function Oe(t,e){z.call(this,void 0,e),this.x=t,this.s=void 0,this.g=St-1,this.f=4}Oe.prototype=new z;Oe.prototype.h=function(){if(this.f&=-3,1&this.f)return!1;if((36&this.f)==32||(this.f&=-5,this.g===St))return!0;if(this.g=St,this.f|=1,this.i>0&&!io(this))return this.f&=-2,!0;var t=H;try{ao(this),H=this;var e=this.x();(16&this.f||this.v!==e||this.i===0)&&(this.v=e,this.f&=-17,this.i++)}catch(n){this.v=n,this.f|=16,this.i++}return H=t,so(this),this.f&=-2,!0};Oe.prototype.S=function(t){if(this.t===void 0){this.f|=36;for(var e=this.s;e!==void 0;e=e.n)e.S.S(e)}z.prototype.S.call(this,t)};Oe.prototype.U=function(t){if(this.t!==void 0&&(z.prototype.U.call(this,t),this.t===void 0)){this.f&=-33;for(var e=this.s;e!==void 0;e=e.n)e.S.U(e)}};Oe.prototype.N=function(){if(!(2&this.f)){this.f|=6;for(var t=this.t;t!==void 0;t=t.x)t.t.N()}};Object.defineProperty(Oe.prototype,"value",{get:function(){if(1&this.f)throw new Error("Cycle detected");var t=ro(this);if(this.h(),t!==void 0&&(t.i=this.i),16&this.f)throw this.v;return this.v}});function le(t,e){return new Oe(t,e)}function lo(t){var e=t.j;if(t.j=void 0,typeof e=="function"){pe++;var n=H;H=void 0;try{e()}catch(o){throw t.x=void 0,t.f&=-2,t.f|=8,hn(t),o}finally{H=n,Ct()}}}function hn(t){for(var e=t.s;e!==void 0;e=e.n)e.S.U(e);t.s=void 0,lo(t)}function Vr(t){if(H!==this)throw new Error("Out-of-order effect");so(this),H=t,this.f&=-2;try{8&this.f&&hn(this)}finally{Ct()}}function We(t,e){this.x=t,this.j=void 0,this.s=void 0,this.u=void 0,this.f=32,this.name=e?.name,ot&&ot.push(this)}We.prototype.c=function(){var t=this.S();try{if(8&this.f||this.x===void 0)return;var e=this.x();typeof e=="function"&&(this.j=e)}finally{t()}};We.prototype.S=function(){if(1&this.f)throw new Error("Cycle detected");this.f|=1,this.f&=-9,lo(this),ao(this),pe++;var t=H;return H=this,Vr.bind(this,t)};We.prototype.N=function(){2&this.f||(this.f|=2,this.u=rt,rt=this)};We.prototype.d=function(){this.x=void 0,this.f|=8,1&this.f||hn(this)};We.prototype.dispose=function(){this.d()};function oe(t,e){var n=new We(t,e);try{n.c()}catch(r){throw n.d(),r}var o=n.d.bind(n);return o[Symbol.dispose]=o,o}var co,at,Tt,Gr=typeof window<"u"&&!!window.__PREACT_SIGNALS_DEVTOOLS__;var uo=[];oe(function(){co=this.N})();function Ne(t,e){E[t]=e.bind(null,E[t]||function(){})}function it(t){if(Tt){var e=Tt;Tt=void 0,e()}Tt=t&&t.S()}function fo(t){var e=this,n=t.data,o=je(n);o.name="ReactiveDom",o.value=n;var r=$(function(){for(var a=e,l=e.__v;l=l.__;)if(l.__c){l.__c.__$f|=4;break}var f=le(function(){var p=o.value.value;return p===0?0:p===!0?"":p||""}),u=le(function(){return!Array.isArray(f.value)&&!nn(f.value)}),m=oe(function(){if(this.N=po,u.value){var p=f.value;a.__v&&a.__v.__e&&a.__v.__e.nodeType===3&&(a.__v.__e.data=p)}}),h=e.__$u.d;return e.__$u.d=function(){m(),h.call(this)},[u,f]},[]),i=r[0],s=r[1];return i.value?s.peek():s.value}fo.displayName="ReactiveTextNode";Object.defineProperties(z.prototype,{constructor:{configurable:!0,value:Hn(A,null).constructor},type:{configurable:!0,value:fo},props:{configurable:!0,get:function(){var t=this;return{data:{get value(){return t.value}}}}},__b:{configurable:!0,value:1}});Ne("__b",function(t,e){if(it(),at=void 0,typeof e.type=="string"){var n,o=e.props;for(var r in o)if(r!=="children"){var i=o[r];i instanceof z&&(n||(e.__np=n={}),n[r]=i,o[r]=i.peek())}}t(e)});Ne("__r",function(t,e){if(t(e),e.type!==A){it();var n,o=e.__c;o&&(o.__$f&=-2,(n=o.__$u)===void 0&&(o.__$u=n=(function(r,i){var s;return oe(function(){s=this},{name:i}),s.c=r,s})((function(r){return function(){var i;Gr&&((i=this.y)==null||i.call(this)),r.__$f|=1,r.setState({})}})(o),typeof e.type=="function"?e.type.displayName||e.type.name:""))),at=o,it(n)}});Ne("__e",function(t,e,n,o){it(),at=void 0,t(e,n,o)});Ne("diffed",function(t,e){it(),at=void 0;var n;if(typeof e.type=="string"&&(n=e.__e)){var o=e.__np,r=e.props,i=n.U;if(i)for(var s in i){var a=i[s];a===void 0||o&&s in o||(a.d(),i[s]=void 0)}if(o){i||(i={},n.U=i);for(var l in o){var f=i[l],u=o[l];f===void 0?(f=Xr(n,l,u,r),i[l]=f):f.o(u,r)}}}t(e)});function Xr(t,e,n,o){var r=e in t&&t.ownerSVGElement===void 0,i=D(n);return{o:function(s,a){i.value=s,o=a},d:oe(function(){this.N=po;var s=i.value.value;o[e]!==s&&(o[e]=s,r?t[e]=s:s!=null&&(s!==!1||e[4]==="-")?t.setAttribute(e,s):t.removeAttribute(e))})}}Ne("unmount",function(t,e){if(typeof e.type=="string"){var n=e.__e;if(n){var o=n.U;if(o){n.U=void 0;for(var r in o){var i=o[r];i&&i.d()}}}var s=e.__np;if(s){var a=e.props;for(var l in s)a[l]=s[l]}e.__np=void 0}else{var f=e.__c;if(f){f.__$f|=8;var u=f.__$u;u&&(f.__$u=void 0,u.d());var m=f.__$m;if(m){f.__$m=void 0;for(var h;h=m.pop();)h[Symbol.dispose]&&h[Symbol.dispose]()}}}t(e)});Ne("__k",function(t){return Le(t)});Ne("__h",function(t,e,n,o){o<3&&(e.__$f|=2),t(e,n,o)});He.prototype.shouldComponentUpdate=function(t,e){if(this.__R)return!0;var n=this.__$u,o=n&&n.s!==void 0;for(var r in e)return!0;if(this.__f||typeof this.u=="boolean"&&this.u===!0){var i=2&this.__$f;if(!(o||i||4&this.__$f)||1&this.__$f)return!0}else if(!(o||4&this.__$f)||3&this.__$f)return!0;for(var s in t)if(s!=="__source"&&t[s]!==this.props[s])return!0;for(var a in this.props)if(!(a in t))return!0;return!1};function je(t,e){return $(function(){return D(t,e)},[])}function Ke(t,e){var n=J(t);return n.current=t,at.__$f|=4,$(function(){return le(function(){return n.current()},e)},[])}var Yr=function(t){queueMicrotask(function(){queueMicrotask(t)})};function Zr(){ne(function(){for(var t;t=uo.shift();)co.call(t)})}function po(){uo.push(this)===1&&(E.requestAnimationFrame||Yr)(Zr)}function dn(t){return new Response(new Blob([t]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer()}async function mo(t){let e=URL.createObjectURL(new Blob([await dn(t)],{type:"text/javascript"}));try{return await import(e)}finally{URL.revokeObjectURL(e)}}async function ho(t){let e=await dn(t),n=new DataView(e).getUint32(0,!0),o=new Uint8Array(e,4+n),r=new TextDecoder().decode(new Uint8Array(e,4,n));return JSON.parse(r,(i,s)=>s?.$column===void 0?s:Jr(s,o))}function Jr(t,e){let{$column:n,length:o,planes:r,base:i,steps:s}=t;if(t.float)return new Float64Array(e.slice(n,n+8*o).buffer);let a=new Float64Array(o),l=0;for(let f=0;f<o;f++){let u=0;for(let m=r-1;m>=0;m--)u=u*256+e[n+m*o+f];s&&(l+=e[n+f]&1?-(u+1)/2:u/2),a[f]=s?l:i+u}return t.wide?a:new Int32Array(a)}var bn=new Map,At=class t{hosts=[];kept=new Map;static open(e){let n=bn.get(e.token)??new t;return bn.set(e.token,n),n.hosts.unshift(e),n}close(e){this.hosts=this.hosts.filter(n=>n!==e),this.hosts.length||bn.delete(e.token)}once(e,n){return this.kept.has(e)||this.kept.set(e,n()),this.kept.get(e)}section(e){return this.once(`section ${e}`,async()=>await ho(await this.hosts[0].fetch(e)))}watch(e){return this.once(`watch ${e}`,()=>{let n=D({});return(e.endsWith(".js")?this.script(e):this.section(e)).then(r=>n.value={value:r},r=>n.value={error:r.message}),n}).value}async script(e){return gn.has(e)||gn.set(e,await mo(await this.hosts[0].fetch(e))),gn.get(e)}select(e,n){let o=this.hosts[0];if(!o?.select)return;let r=n(),i=r&&new Uint8Array((r.length>>3)+1);if(r&&i)for(let s=0;s<r.length;s++)i[s>>3]|=r[s]<<(s&7);o.select(e,i)}},gn=new Map;var Qr=new Intl.Collator("en",{numeric:!0});function ae(t){let e=new Int32Array(t);for(let n=0;n<t;n++)e[n]=n;return e}function bo(t){let e=new Int32Array(t.length),n=0;for(let o=0;o<t.length;o++)t[o]&&(e[n++]=o);return e.subarray(0,n)}function Y(t,e,n=0,o=t.length){for(;n<o;){let r=n+o>>>1;t[r]>e?o=r:n=r+1}return n}function go(t){let e=new Int32Array(t.length);return _n(ae(t.length),n=>t[n],!1).forEach((n,o)=>{e[n]=o}),e}function _n(t,e,n){let o=n?-1:1,r=new Int32Array(t.length),i=new Float64Array(t.length),s=[],a=[],l=0,f=!0;for(let h=0;h<t.length;h++){let p=e(t[h]);if(typeof p=="string")s[l]=p;else if(p==null||Number.isNaN(p)){a.push(t[h]);continue}else i[l]=o*p,f&&=Number.isSafeInteger(p);r[l++]=t[h]}let u=s.length?ae(l).sort((h,p)=>o*Qr.compare(s[h],s[p])||h-p):f?ei(i.subarray(0,l)):ae(l).sort((h,p)=>i[h]-i[p]||h-p),m=new Int32Array(t.length);for(let h=0;h<l;h++)m[h]=r[u[h]];return m.set(a,l),m}function ei(t){let[e,n,o]=[1/0,-1/0,!0];for(let a=0;a<t.length;a++)t[a]<e&&(e=t[a]),t[a]>=n?n=t[a]:o=!1;let r=ae(t.length);if(o)return r;let i=new Int32Array(t.length),s=new Uint16Array(t.length);for(let a=1;a<=n-e;a*=2048){let l=new Int32Array(2049);for(let f=0;f<t.length;f++)s[f]=(t[f]-e)/a&2047,l[s[f]+1]++;for(let f=0;f<2048;f++)l[f+1]+=l[f];for(let f=0;f<t.length;f++)i[l[s[r[f]]]++]=r[f];[r,i]=[i,r]}return r}function vn(t,e){if(!t.length)return NaN;let n=e*(t.length-1),o=Math.floor(n),[r,i]=[0,t.length-1];for(;r<i;){let a=t[r+Math.floor(Math.random()*(i-r+1))],[l,f]=[r,i];for(;l<=f;){for(;t[l]<a;)l++;for(;t[f]>a;)f--;if(l>f)break;let u=t[l];t[l++]=t[f],t[f--]=u}if(o<=f)i=f;else if(o>=l)r=l;else break}if(n===o)return t[o];let s=1/0;for(let a=o+1;a<t.length;a++)t[a]<s&&(s=t[a]);return t[o]+(s-t[o])*(n-o)}var $t={text:"",regex:!1};function ze({text:t,regex:e}){if(!e){let n=t.toLowerCase();return o=>o.toLowerCase().includes(n)}try{let n=new RegExp(t,"i");return o=>n.test(o)}catch{return null}}var Et=class{calls;timed;total;least;most;constructor(e){[this.calls,this.timed,this.total]=[0,0,0].map(()=>new Float64Array(e)),this.least=new Float64Array(e).fill(1/0),this.most=new Float64Array(e).fill(-1/0)}add(e,n,o,r,i){this.timed[e]+=n,this.total[e]+=o,this.least[e]=Math.min(this.least[e],r),this.most[e]=Math.max(this.most[e],i)}},Lt=class{offsets;members;constructor(e,n,o){let r=new Int32Array(n+1);for(let a=0;a<e.length;a++)(!o||o[a])&&r[e[a]+1]++;for(let a=0;a<n;a++)r[a+1]+=r[a];let[i,s]=[new Int32Array(r[n]),r.slice()];for(let a=0;a<e.length;a++)(!o||o[a])&&(i[s[e[a]]++]=a);[this.offsets,this.members]=[r,i]}size(e){return this.offsets[e+1]-this.offsets[e]}of(e){return this.members.subarray(this.offsets[e],this.offsets[e+1])}},st=class extends Et{constructor(n,o){super(n.copy.length);this.work=n;let{group:r,duration:i,sums:s}=n;this.rows=new Lt(r,n.copy.length,o);for(let a=0;a<r.length;a++){if(o&&!o[a])continue;let l=i[a],f=s?re(s.count[a]):1;this.calls[r[a]]+=f,!(l<0)&&(s?this.add(r[a],f,s.total[a],re(s.least[a]),re(s.most[a])):this.add(r[a],1,l,l,l))}}work;rows},Ot=class extends Et{constructor(n,o,r){super(o.labels.length);this.sums=n;this.dimension=o;let i=r.map((a,l)=>Number(a&&n.rows.size(l)>0));this.work=n.work,this.groups=new Lt(o.of,o.labels.length,i),i.forEach((a,l)=>{a&&(this.calls[o.of[l]]+=n.calls[l],this.add(o.of[l],n.timed[l],n.total[l],n.least[l],n.most[l]))}),this.timed.forEach((a,l)=>{a===0&&(this.total[l]=this.least[l]=this.most[l]=NaN)}),this.present=Int32Array.from(o.labels.keys()).filter(a=>this.groups.size(a)),this.allCalls=this.calls.reduce((a,l)=>a+l,0);let s=this.timed.some(a=>a!==0);this.allTime=s?this.total.reduce((a,l)=>a+(l||0),0):NaN}sums;dimension;present;allCalls;allTime;work;groups;quantiles=new Map;histograms=new Map;mean(n){return this.total[n]/this.timed[n]}share(n){return this.total[n]/this.allTime}rows(n){let o=this.unordered(n);if(o.length<this.work.group.length/50)return o.sort();let r=new Uint8Array(this.work.group.length);for(let i=0;i<o.length;i++)r[o[i]]=1;return bo(r)}unordered(n){let o=Array.from(this.groups.of(n),s=>this.sums.rows.of(s)),r=new Int32Array(o.reduce((s,a)=>s+a.length,0)),i=0;for(let s of o)r.set(s,i),i+=s.length;return r}middleAndTail(n){let o=this.quantiles.get(n);if(!o){let r=this.work.sums?[]:this.unordered(n),{duration:i}=this.work,s=new Float64Array(r.length),a=0;for(let l=0;l<r.length;l++)i[r[l]]>=0&&(s[a++]=i[r[l]]);o=[vn(s.subarray(0,a),.5),vn(s.subarray(0,a),.95)],this.quantiles.set(n,o)}return o}extent(n){let[o,r]=[Math.max(this.least[n],1),Math.max(this.most[n],1)],i=Math.sqrt(Math.max(2*o/r,1));return[o/i,r*i]}histogram(n,o){let r=`${n} ${o}`,i=this.histograms.get(r);if(!i){i=new Float64Array(o);let[s,a]=this.extent(n),l=o/Math.log(a/s),{duration:f,sums:u}=this.work,m=this.unordered(n);for(let h=0;h<m.length;h++){if(f[m[h]]<0)continue;let p=Math.floor(Math.log(Math.max(f[m[h]],s)/s)*l);i[Math.min(p,o-1)]+=u?u.count[m[h]]:1}this.histograms.set(r,i)}return i}};function re(t){return t<0?NaN:t}var ti=Symbol.for("pv"),ni=0;function c(t,e,n,o,r,i){e||(e={});var s,a,l=e;if("ref"in l&&typeof t!="function")for(a in l={},e)a=="ref"?s=e[a]:l[a]=e[a];var f={type:t,props:l,key:n,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:ti,__v:--ni,__i:-1,__u:0};return(r||i)&&(f.__source=r,f.__self=i),E.vnode&&E.vnode(f),f}function Nt({search:t}){let{text:e,regex:n}=t.value,o=!ze(t.value);return c("span",{class:"search",children:[c("input",{type:"search","aria-label":"Search",placeholder:n?"Regular expression":"Search names","aria-invalid":o,spellcheck:!1,value:e,onInput:r=>{t.value={regex:n,text:r.currentTarget.value}}}),c("button",{type:"button","aria-label":"Regular expression",title:"Regular expression","aria-pressed":n,onClick:()=>{t.value={text:e,regex:!n}},children:".*"}),o&&c("small",{role:"alert",children:"Not a regular expression yet, so it filters nothing."})]})}function Pe({label:t,checked:e,onChange:n}){return c("label",{children:[c("input",{type:"checkbox",checked:e,onChange:o=>n(o.currentTarget.checked)})," ",t]})}function ve({label:t,value:e,options:n,onChange:o}){return c("label",{children:[t," ",c("select",{"aria-label":t,value:e,onChange:r=>o(r.currentTarget.value),children:n.map(([r,i])=>c("option",{value:r,children:i},r))})]})}function me({text:t,onClear:e}){return c("button",{type:"button",class:"chip",title:`Remove: ${t}`,"aria-label":`Remove ${t}`,onClick:e,children:[c("span",{children:t})," \xD7"]})}function Pt({label:t,children:e}){return c("details",{class:"menu",onFocusOut:({currentTarget:n,relatedTarget:o})=>{n.contains(o)||(n.open=!1)},onKeyDown:n=>{n.key!=="Escape"||!n.currentTarget.open||(n.currentTarget.open=!1,n.currentTarget.querySelector("summary")?.focus(),n.stopPropagation())},children:[c("summary",{children:t}),c("div",{tabIndex:-1,children:e})]})}function Re({title:t,children:e}){return c("details",{class:"section",open:!0,children:[c("summary",{children:t}),e]})}function Rt({tabs:t}){let[e,n]=I([0]),o=e[0],r=s=>n([s,...e.filter(a=>a!==s)]);return c(A,{children:[c("div",{class:"tabs",role:"tablist",onKeyDown:s=>{let a={ArrowRight:1,ArrowLeft:t.length-1}[s.key];if(!a)return;let l=(o+a)%t.length;r(l),s.currentTarget.children[l].focus()},children:t.map(([s],a)=>c("button",{type:"button",role:"tab","aria-selected":a===o,tabIndex:a===o?0:-1,onClick:()=>r(a),children:s},s))}),t.map(([s,a],l)=>e.includes(l)&&c("div",{role:"tabpanel","aria-label":s,hidden:l!==o,children:a},s))]})}function Be({text:t}){let[e,n]=I();return c("div",{class:"copyable",children:[c("code",{children:t}),c("button",{type:"button",onClick:async r=>{let i=r.currentTarget.previousElementSibling;try{await navigator.clipboard.writeText(t),n([t,"Copied"])}catch{getSelection()?.selectAllChildren(i),n([t,"Press Ctrl+C"])}},children:e?.[0]===t?e[1]:"Copy"})]})}var vo=[[1e9,"s"],[1e6,"ms"],[1e3,"\xB5s"],[1,"ns"]],oi=[[2**40,"TiB"],[2**30,"GiB"],[2**20,"MiB"],[2**10,"KiB"],[1,"B"]],_o=[[1e15,"P"],[1e12,"T"],[1e9,"G"],[1e6,"M"],[1e3,"k"],[1,""]],yo=new Intl.NumberFormat("en-US",{maximumFractionDigits:1}),yn=new Intl.NumberFormat("en-US",{maximumSignificantDigits:3}),Ve=t=>Number.isFinite(t);function Ft(t,e){return e.find(([n])=>Math.abs(t)>=n*.9995)??e[e.length-1]}function xo(t,e){if(!Ve(t))return"\u2013";let[n,o]=Ft(t,e),r=Math.abs(t/n);return`${(t/n).toFixed(n===1||r>=99.95?0:r>=9.995?1:2)} ${o}`}var C=t=>xo(t,vo),he=t=>xo(t,oi),R=t=>Ve(t)?yo.format(t):"\u2013",qe=(t,e)=>(Ve(t)&&t>0?"+":"")+e(t),X=(t,e,n=`${e}s`)=>`${R(t)} ${t===1?e:n}`;function lt(t){return Ve(t)?t>0&&t<5e-4?"<0.1%":`${(100*t).toFixed(1)}%`:"\u2013"}function Fe(t){if(!Ve(t))return"\u2013";let e=Math.round((t-1)*1e3)/10;return t>=3?`${t.toFixed(1)}\xD7`:`${e>=0?"+":""}${e.toFixed(1)}%`}function de(t,e,n=t){let[o,r]=Ft(Math.max(Math.abs(n),e),vo),i=Math.max(0,Math.ceil(Math.log10(o/Math.max(e,1))-1e-9));return`${(t/o).toFixed(i)} ${r}`}function ee(t,e){if(!Ve(t))return"\u2013";if(e==="%")return`${t.toFixed(1)}%`;if(e==="byte")return he(t);if(e==="KiB")return he(t*1024);if(e==="ns")return C(t);if(e&&["byte/s","FLOP/s","FLOP","Hz"].includes(e)){let[o,r]=Ft(t,_o);return`${yn.format(t/o)} ${r}${e.replace("byte","B")}`}if(e?.endsWith("/s")&&Math.abs(t)>=1e6){let[o,r]=Ft(t,_o);return`${yn.format(t/o)}${r} ${e}`}let n=Math.abs(t)>=100?yo.format(Math.round(t)):yn.format(t);return e?`${n} ${e}`:n}function ye(t,e){return t.length<=e?t:`${t.slice(0,e-1)}\u2026`}var Ie={name:"Kernel",op:"Op",range:"Range",module:"Module",line:"Line",stack:"Call site",stream:"Stream",device:"Device",rank:"Rank"};function ri(t){let{copy:e,duration:n}=t.work,o=t.dispatch.value;if(o!==null)return`Selected: one dispatch of ${C(re(n[o]))}`;if(!t.isFiltered())return"";let{calls:r,total:i}=t.sums.value,[s,a]=[new Float64Array(2),new Float64Array(2)];t.groupMask().forEach((f,u)=>{f&&(s[e[u]]+=r[u],a[e[u]]+=i[u])});let l=(f,u,m)=>(a[f]?`${C(a[f])} in `:"")+X(s[f],u,m);return`Selected: ${l(0,"kernel")}${s[1]?`, ${l(1,"copy","copies")}`:""}`}function wo({store:t}){let{work:e}=t,[n,o,r]=[t.span.value,t.subset.value,t.dispatch.value],i=Ke(()=>ri(t)).value,s=n?(n[1]-n[0])/100:0;return c("div",{class:"tools filters",children:[c(Nt,{search:t.search}),e.runtime.includes(1)&&c(Pe,{label:"Hide the runtime's kernels",checked:t.hideRuntime.value,onChange:a=>{t.hideRuntime.value=a}}),Object.entries(t.picks.value).map(([a,l])=>{let f=e.dimensions[a].labels[l],u=["op","range","module"].includes(a)?`${a} ${f}`:f;return c(me,{text:u,onClear:()=>t.pick(a,null)},a)}),n&&c(me,{text:`running from ${de(n[0],s,n[1])} to ${de(n[1],s)}`,onClear:()=>{t.span.value=null}}),o&&c(me,{text:o.text,onClear:()=>{t.subset.value=null}}),r!==null&&c(me,{text:`${t.labelOf("name",r)}, id ${e.dispatches?.id[r]}`,onClear:()=>{t.dispatch.value=null}}),c("small",{class:"end",role:"status",children:i})]})}function ko({value:t}){return c("span",{class:"share",children:[lt(t),c("span",{class:"bar",children:c("i",{style:{width:`${100*(t||0)}%`}})})]})}function It({counts:t,label:e}){let n=Math.max(...t),o=Array.from(t,(r,i)=>r?`M${i} 16v-${1.5+14.5*r/n}h.85V16z`:"");return c("svg",{class:"histogram",viewBox:`0 0 ${t.length} 16`,preserveAspectRatio:"none",role:"img",children:[c("title",{children:e}),c("path",{d:o.join("")})]})}function xe({label:t,full:e,colour:n}){return c("span",{class:"name",title:ye(e??t,600),children:[n&&c("i",{class:"swatch",style:{background:n}}),t]})}function be({warnings:t}){return c(A,{children:t.map(([e,n])=>c("p",{class:"warning",children:[c("b",{children:[e,":"]})," ",n]},e+n))})}function Ut({tiles:t}){return c("dl",{class:"tiles",children:t.map(({label:e,value:n,note:o})=>c("div",{children:[c("dt",{children:e}),c("dd",{children:[c("b",{children:n})," ",c("small",{children:o})]})]},e))})}function we({facts:t}){return c("dl",{class:"facts",children:t.map(([e,n])=>c("div",{children:[c("dt",{children:e}),c("dd",{children:n})]},e))})}function ie({state:t}){return t.error?c(be,{warnings:[["Could not load",t.error]]}):c("p",{class:"empty",children:"Loading\u2026"})}function Dt({tip:t,width:e}){if(!t)return null;let n=t.x>e/2?{right:`${e-t.x+12}px`}:{left:`${t.x+12}px`};return c("div",{class:"tooltip",role:"tooltip",style:{...n,top:`${t.y+14}px`},children:[c("b",{children:ye(t.lines[0],160)}),t.lines.slice(1).map(o=>c("div",{children:ye(o,200)},o))]})}function ke(t){let[e,n]=I(0),[o,r]=I(0);return Ee(()=>{let i=t.current;if(!i)return;let s=()=>{i.clientWidth&&(n(i.clientWidth),r(i.clientHeight))},a=new ResizeObserver(()=>requestAnimationFrame(s));return a.observe(i),s(),()=>a.disconnect()},[t]),[e,o]}var ce=26,Mo=8e6;function te({label:t,rows:e,columns:n,most:o=10,chosen:r,reveal:i,onChoose:s,...a}){let l=to(),f=J(null),[,u]=ke(f),[m,h]=I(a.sort),[p,d]=I(0),[y,g]=I(0),_=n.find(M=>M.title===m?.title)?.key,b=$(()=>_&&m?_n(e,_,m.descending):e,[e,m,!_]),w=Math.max(u-ce,Math.min(b.length,o)*ce),v=Math.min(b.length*ce,Mo),k=v<Mo?1:(b.length*ce-w)/(v-w),O=Math.min(p,Math.max(v-w,0)),L=Math.max(Math.floor(O*k/ce)-4,0),T=Array.from(b.subarray(L,L+Math.ceil(w/ce)+9)),j=Math.min(y,b.length-1),N=M=>{let U=Math.max(0,Math.min(M,b.length-1));g(U);let[Se,mt]=[Math.ceil(((U+1)*ce-w)/k),Math.floor(U*ce/k)];f.current&&(f.current.scrollTop=Math.min(Math.max(O,Se),mt))};Ee(()=>{let M=i===void 0?-1:b.indexOf(i);M>=0&&N(M)},[i]);let K=M=>{if(M.target!==M.currentTarget)return;let U={ArrowDown:1,ArrowUp:-1,PageDown:o,PageUp:-o,End:1/0,Home:-1/0};if(M.key in U)N(j+U[M.key]);else if((M.key==="Enter"||M.key===" ")&&!M.shiftKey&&j>=0)s?.(b[j]);else return;M.preventDefault(),M.stopPropagation()},F=({title:M,text:U})=>{h({title:M,descending:m?.title===M?!m.descending:!U}),N(0)},V={"--columns":n.map(({width:M,grows:U})=>U?`minmax(${M}px,${U}fr)`:`${M}px`).join(" "),"--least":`${n.reduce((M,U)=>M+U.width,0)}px`,maxHeight:`${(o+1.5)*ce}px`};return c("div",{class:s?"table choosable":"table",role:"grid","aria-label":t,"aria-rowcount":b.length+1,"aria-activedescendant":j>=L&&j<L+T.length?`${l}-${j}`:void 0,tabIndex:0,ref:f,style:V,onScroll:M=>d(M.currentTarget.scrollTop),onKeyDown:K,children:[c("div",{class:"head",role:"row",children:n.map(M=>{let U=m?.title!==M.title?void 0:m.descending?"descending":"ascending";return c("div",{role:"columnheader","aria-sort":U,class:M.text?"text":"",title:M.hint,children:M.key?c("button",{type:"button",onClick:()=>F(M),children:M.title}):M.title},M.title)})}),c("div",{class:"body",role:"rowgroup",style:{height:`${v}px`},children:T.map((M,U)=>c("div",{id:`${l}-${L+U}`,role:"row","aria-rowindex":L+U+2,"aria-selected":r?.(M),class:L+U===j?"active":"",style:{top:`${O+(L+U)*ce-O*k}px`},onClick:()=>{g(L+U),s?.(M)},children:n.map(Se=>c("div",{role:"gridcell",class:Se.text?"text":"",children:Se.cell(M)},Se.title))},M))}),!b.length&&c("p",{class:"empty",children:a.empty??"Nothing matches."})]})}function P(t,e,n,o=78){return{title:t,width:o,key:e,cell:r=>n(e(r))}}function se(t,e,n,o=0){return{title:t,width:n,grows:o,text:!0,key:e,cell:r=>c("span",{title:e(r),children:e(r)})}}var So={...Ie,counters:"Counter"},Co={slower:"worse",faster:"better"};function ii(t,e){let[n,o,r]=[D(Object.keys(e.tables)[0]??"name"),D($t),D(!1)],i=D(null),s=a=>{let l=ze(o.value);return(!l||[a.label,a.name,a.counter].some(u=>u&&l(u)))&&!(r.value&&["same","uncertain"].includes(a.verdict))};return oe(()=>{let a=e.tables[n.value]??[],l=i.value&&a.includes(i.value)?i.value:null;t.select({key:n.value},()=>Uint8Array.from(a,f=>Number(l?f===l:s(f))))}),{key:n,search:o,changedOnly:r,picked:i,passes:s}}var To=({low:t,high:e})=>t===null?"\u2013":`${Fe(t)} to ${Fe(e)}`;function ai({row:t,reach:e}){let n=s=>50+47*Math.max(-1,Math.min(Math.log(s)/e,1)),{ratio:o,low:r,high:i}=t;return c("span",{class:`scale ${Co[t.verdict]??"faint"}`,children:[c("i",{class:"zero",style:{left:"50%"}}),r!==null&&i!==null&&c("i",{class:"interval",style:{left:`${n(r)}%`,width:`${n(i)-n(r)}%`}}),o!==null&&c("i",{class:"point",style:{left:`${n(o)}%`}})]})}function si(t,e){let n=Math.min(e.reduce((i,{ratio:s})=>Math.max(i,1.2*Math.abs(Math.log(s||1))),Math.log(1.25)),Math.log(8)),o=(i,s)=>t==="counters"?{...P(i,a=>e[a][s],String,120),cell:a=>ee(e[a][s],e[a].unit)}:P(i,a=>e[a][`calls_${s}`]?e[a][`${s}_ns`]:null,C),r=i=>[...new Set([e[i].calls_before,e[i].calls_after].map(R))].join(" \u2192 ");return[{...se(t==="counters"?"Kernel":So[t],i=>e[i].label,170,2),cell:i=>c(xe,{label:e[i].label,full:e[i].name})},t==="counters"?se("Counter",i=>e[i].counter??"",160,2):{title:"Calls",width:84,key:i=>e[i].calls_after,cell:r},o("Before","before"),o("After","after"),...t==="counters"?[]:[P("Effect",i=>e[i].effect_ns,i=>qe(i,C),82)],P(t==="counters"?"Change":"A call",i=>e[i].ratio,Fe,72),{title:`${Fe(Math.exp(-n))} \u2026 ${Fe(Math.exp(n))}`,hint:"The ratio and its 95% interval, on a logarithmic scale. What lies beyond is drawn at the edge.",width:130,grows:1,cell:i=>c(ai,{row:e[i],reach:n})},{title:"95% interval",width:144,cell:i=>To(e[i])},{...se("Verdict",i=>e[i].verdict,84),cell:i=>c("span",{class:Co[e[i].verdict],title:e[i].note??void 0,children:e[i].direction??e[i].verdict})}]}function Ao({link:t,about:e,part:n}){let{key:o,search:r,changedOnly:i,picked:s,passes:a}=t.once("state",()=>ii(t,e)),{total:l}=e,f=e.tables[o.value]??[],u=$(()=>ae(f.length).filter(d=>a(f[d])),[f,r.value,i.value]),m=l.before_ns&&l.after_ns?l.after_ns/l.before_ns:null,h=[{label:"Before",value:C(l.before_ns),note:X(l.calls_before,"kernel")},{label:"After",value:C(l.after_ns),note:X(l.calls_after,"kernel")},{label:"Change",value:Fe(m),note:To(l)},{label:"Verdict",value:l.verdict,note:l.note??""}],p=s.value&&f.includes(s.value)?s.value:null;return c(A,{children:[c("p",{class:"faint",children:e.sources.join(" \xB7 ")}),n!=="ratios"&&c(Ut,{tiles:h}),c(be,{warnings:e.warnings}),n!=="ratios"&&e.paragraphs.map(d=>c("p",{class:"prose",children:d.join(" ")},d)),n!=="overview"&&c(A,{children:[c("div",{class:"tools",children:[c(Nt,{search:r}),c(ve,{label:"Compare by",value:o.value,options:Object.keys(e.tables).map(d=>[d,So[d]]),onChange:d=>{o.value=d}}),c(Pe,{label:"Only what changed",checked:i.value,onChange:d=>{i.value=d}})]}),c(te,{label:"Ratios",rows:u,columns:si(o.value,f),most:16,chosen:d=>f[d]===p,onChoose:d=>{s.value=f[d]===p?null:f[d]}}),p&&c("section",{class:"details","aria-label":"Details",children:[c(Be,{text:p.name??p.label}),p.note&&c("p",{children:["Note: ",p.note,"."]})]})]})]})}var li=250;function Eo(t,e){let[n,o]=[new Float64Array(e.length),new Float64Array(e.length)],r=new Float64Array(e.length+1),i=t.busy??t.duration;for(let s=0;s<e.length;s++)n[s]=t.start[e[s]],o[s]=n[s]+t.duration[e[s]],r[s+1]=r[s]+Math.min(i[e[s]],t.duration[e[s]]);return{spans:e,starts:n,ends:o,busy:r}}function Ge(t,e,n){let{start:o,duration:r}=t,i=e.map(()=>[]),s=e.map(()=>[]),a=[],l=new Int32Array(o.length).fill(-1);for(let u=0;u<o.length;u++){let m=n(u);if(m<0)continue;let h=i[m],p=0;for(;p<h.length&&p<li&&h[p]>o[u];)p++;p===h.length&&s[m].push(a.push(0)-1),h[p]=o[u]+r[u],l[u]=s[m][p],a[l[u]]++}let f=a.map(u=>new Int32Array(u));a.fill(0);for(let u=0;u<l.length;u++)l[u]>=0&&(f[l[u]][a[l[u]]++]=u);return e.map((u,m)=>({label:u,layer:t,rows:s[m].map(h=>Eo(t,f[h]))})).filter(u=>u.rows.length)}function Lo(t){let[e,n]=[0,0];for(let o of t.value)[e,n]=[Math.min(e,o),Math.max(n,o)];return{label:t.label,track:t,low:e,high:n}}var $o=new WeakMap;function Oo(t,e,n){let o=$o.get(e);if(o?.mask!==n){let r=new Int32Array(e.spans.length),i=0;for(let s=0;s<r.length;s++)n[e.spans[s]]&&(r[i++]=e.spans[s]);o={mask:n,row:i===r.length?e:Eo(t,r.slice(0,i))},$o.set(e,o)}return o.row}function Xe(t){let[e,n]=[1/0,-1/0];for(let o of t)for(let{starts:r,ends:i}of"rows"in o?o.rows:[{starts:o.track.start,ends:o.track.end}])[e,n]=[Math.min(e,r[0]),Math.max(n,i[i.length-1])];return e<=n?[e,Math.max(n,e+1)]:[0,1]}function No({starts:t,ends:e,busy:n},o){let r=Y(e,o);return r===e.length||t[r]>=o?n[r]:n[r]+(n[r+1]-n[r])*(o-t[r])/(e[r]-t[r])}function Ht({starts:t,ends:e},n){let o=Y(e,n),r=o<e.length?Math.max(t[o]-n,0):1/0,i=o>0?n-e[o-1]:1/0;return r<=i?[o,r]:[o-1,i]}var Ye=D(!1),ci=["#77aadd","#ee8866","#44bb99","#eedd88","#ffaabb","#99ddff","#bbcc33","#c39bd3"],Po=["#97a3b4","#adb7c4"],Ro=["#c3d3e6","#d5cde4","#c5ddd6","#e3d8c4"],ui=["#3d4f66","#504766","#38574f","#5c523f"],Fo="#b99a6b",xn="#ee7733",ct=t=>ci[t]??Po[t%Po.length],Wt=t=>(Ye.peek()?ui:Ro)[t%Ro.length];function jt(t){let e=0;for(let n=0;n<t.length;n++)e=e*31+t.charCodeAt(n)>>>0;return e}function B(){return Ye.value?{text:"#e4e6ea",faint:"#9aa1ac",line:"#8884",grid:"#8882",accent:"#6cb0f5"}:{text:"#1d2330",faint:"#626b7a",line:"#8884",grid:"#8882",accent:"#2368b8"}}function Io(t,e){let n=()=>{let[s,a,l]=(getComputedStyle(t).color.match(/[\d.]+/g)??[]).map(Number);l!==void 0&&(Ye.value=s+a+l>384)},o=Ye.subscribe(s=>e.toggleAttribute("data-dark",s)),r=new MutationObserver(n);for(let s of[document.body,document.documentElement])r.observe(s,{attributes:!0});let i=matchMedia("(prefers-color-scheme: dark)");return i.addEventListener("change",n),document.addEventListener("load",n,!0),n(),()=>{o(),r.disconnect(),i.removeEventListener("change",n),document.removeEventListener("load",n,!0)}}var ue=22,wn=38,ut=6,Kt=class{lanes=[];rows=[];height;constructor(e){let n=ue;for(let o of e){let r=wn;if("rows"in o){let i=o.layer.pale?17:22;this.rows.push(...o.rows.map((s,a)=>({lane:o,row:s,top:n+ut/2+a*i,height:i-1}))),r=o.rows.length*i}this.lanes.push({lane:o,top:n,height:r+ut}),n+=r+ut}this.height=n}find({layer:e,span:n}){for(let o of this.rows){if(o.lane.layer!==e)continue;let r=Y(o.row.spans,n-1);if(o.row.spans[r]===n)return[o,r]}return null}},Me=class{constructor(e,n){this.view=e;this.width=n;this.left=Math.round(Math.min(176,n*.26)),this.perUnit=(n-this.left)/(e[1]-e[0])}view;width;left;perUnit;x(e){return this.left+(e-this.view[0])*this.perUnit}time(e){return this.view[0]+(e-this.left)/this.perUnit}},Uo=20;function ge(t,e,n){let o=Math.min(Math.max(n,Uo),t[1]-t[0]),r=Math.max(t[0],Math.min(e,t[1]-o));return[r,r+o]}function ft(t,[e,n],o,r){let i=Math.max((n-e)*o,Uo);return ge(t,r-(r-e)*i/(n-e),i)}function zt([t,e],n){return[t-(e-t)*n,e+(e-t)*n]}var Do=[["Drag","select a span"],["Shift + drag","pan"],["Wheel","zoom, after a click (Ctrl: always)"],["Double click, F","zoom to the event or span"],["W, S or +, \u2212","zoom"],["A, D","pan"],["0","show all"],["Arrows","move from event to event"],["Enter","select that event"],["M","select the span in sight"],["Esc","clear the selection"]],pt=({layer:t,span:e})=>[t.start[e],t.start[e]+t.duration[e]];function Ze(t,e,n){let[o,r]=zt(e,n);return ge(t,o,r-o)}function kn(t,{bounds:e,home:n,view:o,span:r,cursor:i}){let s=o[1]-o[0],a=i?i.layer.start[i.span]:NaN,l=a>=o[0]&&a<=o[1]?a:o[0]+s/2;return["w","+","="].includes(t)?ft(e,o,1/1.5,l):["s","-"].includes(t)?ft(e,o,1.5,l):t==="a"||t==="d"?ge(e,o[0]+(t==="a"?-s:s)/5,s):t==="f"?r?Ze(e,r,.05):i?Ze(e,pt(i),1):o:t==="0"?n:null}function Ho(t,{stack:e,view:n,cursor:o}){let r={arrowleft:-1,arrowright:1}[t]??0,i={arrowup:-1,arrowdown:1}[t]??0;if(!r&&!i||!e.rows.length)return null;let s=o&&e.find(o),{lane:a,row:l}=s?e.rows[e.rows.indexOf(s[0])+i]??s[0]:e.rows[0],f=s&&r?s[1]+r:Ht(l,s?s[0].row.starts[s[1]]:n[0])[0];return{layer:a.layer,span:l.spans[Math.max(0,Math.min(f,l.spans.length-1))]}}var fi='11px system-ui, "Liberation Sans", sans-serif',pi=6.2;function zo(t,e,n){let[o,r]=[Math.round(e*devicePixelRatio),Math.round(n*devicePixelRatio)];(t.width!==o||t.height!==r)&&([t.width,t.height]=[o,r]);let i=t.getContext("2d");return i.setTransform(devicePixelRatio,0,0,devicePixelRatio,0,0),i.clearRect(0,0,e,n),i.font=fi,i.textBaseline="middle",i}function Wo(t,e,n,o){t.save(),t.beginPath(),t.rect(e,ue,n.scale.width,n.height),t.clip(),t.translate(0,-n.scroll),o(),t.restore()}function Bo(t,e){let{stack:n,scale:o,scroll:r,height:i}=e,s=zo(t,o.width,i),a=l=>l.top+l.height>r+ue&&l.top<r+i;mi(s,e),Wo(s,0,e,()=>{for(let{lane:l,top:f,height:u}of n.lanes.filter(a)){s.fillStyle=B().grid,s.fillRect(0,f+u-1,o.width,1);let m=Math.min(Math.max(f,r+ue)+13,f+u-11);s.fillStyle="rows"in l&&l.layer.pale?B().faint:B().text,s.fillText(jo(s,l.label,o.left-8),0,m),!("rows"in l)&&(s.fillStyle=B().faint,s.fillText(jo(s,`up to ${ee(l.high,l.track.unit)}`,o.left-8),0,f+29))}}),Wo(s,o.left,e,()=>{for(let l of n.rows.filter(a)){let f=e.masks.get(l.lane.layer),u=f?Oo(l.lane.layer,l.row,f):l.row;u!==l.row&&Ko(s,o,l,l.row,.2),Ko(s,o,l,u,1)}for(let{lane:l,top:f}of n.lanes.filter(a))"track"in l&&hi(s,o,l,f);for(let l of e.outlined)di(s,e,l);for(let[l,f]of e.arrows)bi(s,e,l,f)}),e.span&&gi(s,o,e.span,i)}function jo(t,e,n){let o=e;for(let r=Math.min(e.length>>1,24);r>0&&t.measureText(o).width>n;r--)o=`${e.slice(0,r-1)}\u2026${e.slice(-r)}`;return o}function mi(t,{scale:e,height:n,tick:o}){let[r,i]=e.view,s=Math.max(100/e.perUnit,1),a=10**Math.floor(Math.log10(s)),l=a*([1,2,5].find(u=>a*u>=s)??10),f=Math.max(Math.abs(r),Math.abs(i));for(let u=Math.ceil(r/l);u*l<=i;u++){let m=Math.round(e.x(u*l));t.fillStyle=B().grid,t.fillRect(m,5,1,n);let h=o(u*l,l,f);t.fillStyle=B().faint,m+4+t.measureText(h).width<e.width&&t.fillText(h,m+4,ue/2+1)}t.fillStyle=B().line,t.fillRect(0,ue-1,e.width,1)}function Ko(t,e,{lane:n,top:o,height:r},i,s){let{layer:a}=n,{spans:l,starts:f,ends:u,busy:m}=i,h=a.pale||s<1?B().text:"#14181f",p=Y(u,e.view[0]);for(;p<l.length&&f[p]<=e.view[1];){let[d,y]=[e.x(f[p]),e.x(u[p])];if(y-d<1.5){let b=Math.floor(d),w=Math.max(Y(u,e.time(b+1),p),p+1),v=Y(m,(m[p]+m[w])/2,p+1,w)-1;t.globalAlpha=s*Math.min(1,.65+.35*(m[w]-m[p])*e.perUnit),t.fillStyle=a.colour(l[v]),t.fillRect(b,o,1,r),p=w;continue}let g=Math.max(d,e.left),_=Math.min(y,e.width)-g;if(t.globalAlpha=s*(.3+.7*(m[p+1]-m[p])/(u[p]-f[p])),t.fillStyle=a.colour(l[p]),t.fillRect(g,o,_>4?_-.6:_,r),_>32){t.globalAlpha=Math.max(s,.35),t.fillStyle=h;let b=a.count?.[l[p]]??1,w=b>1?`${R(b)} merged`:a.label(l[p]);t.fillText(ye(w,Math.floor((_-6)/pi)),g+3,o+r/2+.5,_-5)}p++}t.globalAlpha=1}function hi(t,e,{track:n,low:o,high:r},i){let{start:s,end:a,value:l}=n,f=new Float64Array(Math.ceil(e.width)).fill(-1/0),u=n.notes.length>0;for(let h=Math.max(Y(s,e.view[0])-1,0);h<s.length&&s[h]<=e.view[1];h++){let p=a[h]>s[h]&&!u?a[h]:s[h+1]??a[h],d=Math.min(Math.max(Math.ceil(e.x(p))-1,Math.floor(e.x(s[h]))),f.length-1);for(let y=Math.max(Math.floor(e.x(s[h])),e.left);y<=d;y++)f[y]=Math.max(f[y],l[h])}let m=h=>i+ut/2+wn*(1-(h-o)/(r-o||1));t.fillStyle=B().accent,f.forEach((h,p)=>{if(h===-1/0)return;t.globalAlpha=.25,t.fillRect(p,m(h),1,m(0)-m(h)),t.globalAlpha=1;let d=m(Number.isFinite(f[p-1])?f[p-1]:h);t.fillRect(p,Math.min(m(h),d)-.5,1,Math.abs(m(h)-d)+1)})}function Mn({stack:t,scale:e},n){let o=t.find(n);if(!o)return null;let[{row:r,top:i,height:s},a]=o;return{left:e.x(r.starts[a]),right:e.x(r.ends[a]),top:i,height:s}}function di(t,e,n){let o=Mn(e,n);if(!o)return;let[r,i]=[Math.max(o.left,-9),Math.min(o.right,e.scale.width+9)];i<r||(t.strokeStyle=B().text,t.lineWidth=1.5,t.strokeRect(r,o.top,Math.max(i-r,1),o.height))}function bi(t,e,n,o){let[r,i]=[Mn(e,n),Mn(e,o)];if(!r||!i)return;let s=m=>Math.max(-1e5,Math.min(m,1e5)),[a,l,f,u]=[s(r.left),r.top+r.height/2,s(i.left),i.top+i.height/2];t.strokeStyle=t.fillStyle=B().text,t.lineWidth=1.2,t.beginPath(),t.moveTo(a,l),t.bezierCurveTo(a+24,l,f-36,u,f-5,u),t.stroke(),t.fill(new Path2D(`M${f} ${u}l-7 -4v8z`))}function gi(t,e,[n,o],r){let[i,s]=[Math.max(e.x(n),e.left),Math.min(e.x(o),e.width)];if(!(s<i)){t.fillStyle=B().accent,t.globalAlpha=.12,t.fillRect(i,0,s-i,r),t.globalAlpha=1;for(let a of[e.x(n),e.x(o)])a>=e.left&&t.fillRect(a-.5,0,1,r)}}function Vo(t,e,n){let o=new Me(e,n),r=new Float64Array(Math.max(Math.floor(n),0));for(let{lane:i,row:s}of t.rows){if(i.layer.pale)continue;let a=0;for(let l=o.left;l<r.length;l++){let f=No(s,o.time(l+1));r[l]=Math.max(r[l],(f-a)*o.perUnit),a=f}}return r}function qo(t,e,n,o){let r=t.clientHeight,i=zo(t,e.width,r);i.fillStyle=B().faint,i.fillText("whole trace",0,r/2),i.globalAlpha=.5,i.beginPath(),n.forEach((l,f)=>{l>0&&i.rect(f,r-2,1,-1-l*(r-6))}),i.fill();let[s,a]=[e.x(o[0]),Math.max((o[1]-o[0])*e.perUnit,3)];i.fillStyle=i.strokeStyle=B().accent,i.globalAlpha=.1,i.fillRect(s,0,a,r),i.globalAlpha=.8,i.strokeRect(s+.5,.5,a-1,r-1),i.globalAlpha=1}function Bt({lanes:t,extent:e,span:n,chosen:o,tick:r=de,...i}){let s=J(null),a=J(null),l=J(null),f=J(null),[u,m]=ke(s),h=$(()=>new Kt(t),[t]),p=$(()=>zt(Xe(t),.01),[t]),d=$(()=>Vo(h,p,u),[h,p,u]),y=Ze(p,e,.01),[g,_]=I(null),[b,w]=I(0),[v,k]=I(null),[O,L]=I(null),[T,j]=I(null),N=g??y,K=N[1]-N[0],F=new Me(N,u),V={stack:h,bounds:p,home:y,view:N,span:n,cursor:T??o};B(),Ee(()=>{if(!u||!a.current||!l.current)return;let x=[o,T,O?.mark].filter(W=>!!W),S=x.flatMap(W=>i.arrows?.(W)??[]);Bo(a.current,{stack:h,scale:F,scroll:b,height:m,masks:i.masks,span:v??n,outlined:x,arrows:S,tick:r}),qo(l.current,new Me(p,u),d,N)});let M=(x,S)=>{let[W,q]=pt(x);S&&(q-W)*F.perUnit<2?_(Ze(p,[W,q],12)):(q<N[0]||W>N[1])&&_(ge(p,W-K/2,K));let fe=h.find(x)?.[0];fe&&s.current&&(s.current.scrollTop=Math.min(Math.max(b,fe.top+fe.height+4-m),fe.top-ue-4))};nt(()=>{let x=[T,O?.mark].some(S=>S?.span===o?.span&&S?.layer===o?.layer);o&&!x&&M(o,!0)},[o?.layer,o?.span]);let U=({offsetX:x,offsetY:S})=>{let W=Ce=>S>ue&&S+b>=Ce.top&&S+b<=Ce.top+Ce.height,[q,fe]=[h.lanes.find(W)?.lane,h.rows.find(W)],Jt={x,y:S+(s.current?.offsetTop??0),mark:null};if(q&&x<F.left)return{...Jt,lines:[q.label]};if(q&&"track"in q){let{start:Ce,value:Lr,unit:Or,notes:Nr}=q.track,ht=Y(Ce,F.time(x))-1;return ht<0?null:{...Jt,lines:[q.label,`${ee(Lr[ht],Or)} at ${r(Ce[ht],K/1e3,Ce[ht])}`,...Nr]}}if(!fe)return null;let[$r,Er]=Ht(fe.row,F.time(x)),Qt={layer:fe.lane.layer,span:fe.row.spans[$r]};return Er*F.perUnit>3?null:{...Jt,mark:Qt,lines:Qt.layer.describe(Qt.span)}},Se=x=>{if(x.button>1||x.offsetX<F.left)return;a.current?.setPointerCapture(x.pointerId);let S=x.shiftKey||x.button===1||x.pointerType==="touch";f.current={x:x.offsetX,view:N,pans:S,moved:!1}},mt=(x,S)=>{let W=[S,Math.max(F.left,Math.min(x,u))].map(q=>Math.round(F.time(q)));return[Math.min(...W),Math.max(...W)]},Sr=x=>{let S=f.current;if(S&&(S.moved||=Math.abs(x.offsetX-S.x)>3),!S?.moved)return L(U(x));L(null),S.pans?_(ge(p,S.view[0]+(S.x-x.offsetX)/F.perUnit,K)):k(mt(x.offsetX,S.x))},En=()=>{f.current=null,k(null)},Cr=x=>{let S=f.current;En(),j(null),S&&!S.moved?i.onChoose(U(x)?.mark??null):S&&!S.pans&&i.onSpan(mt(x.offsetX,S.x))},Tr=x=>{if(x.offsetX<F.left)return;let S=x.deltaMode?30:1,W=x.shiftKey?x.deltaX||x.deltaY:Math.abs(x.deltaX)>Math.abs(x.deltaY)?x.deltaX:0;if(W)_(ge(p,N[0]+W*S/F.perUnit,K));else if(x.ctrlKey||x.metaKey||s.current?.matches(":focus")){let q=Math.max(-1,Math.min(x.deltaY*S/(x.ctrlKey?50:100),1));_(ft(p,N,1.4**q,F.time(x.offsetX)))}else return;L(null),x.preventDefault()},Ar=x=>{if(x.ctrlKey||x.metaKey||x.altKey)return;let S=x.key.toLowerCase(),[W,q]=[kn(S,V),Ho(S,V)];if(W)_(W);else if(q)j(q),M(q,!1);else if(S==="enter"&&T&&!x.shiftKey)i.onChoose(T);else if(S==="m")i.onSpan([Math.round(N[0]),Math.round(N[1])]);else return;L(null),x.preventDefault(),x.stopPropagation()},Ln=x=>{x.type==="pointerdown"&&l.current?.setPointerCapture(x.pointerId),x.buttons&&_(ge(p,new Me(p,u).time(x.offsetX)-K/2,K))},On=T&&h.find(T)?.[0],Nn=T&&On&&{x:Math.max(F.left,Math.min(F.x(pt(T)[0]),u)),y:On.top+8-b+(s.current?.offsetTop??0),lines:T.layer.describe(T.span)},Zt=(x,S,W)=>c("button",{type:"button","aria-label":S,title:S,onClick:()=>_(kn(x,V)),children:W});return c("div",{class:"timeline",children:[c("div",{class:"tools",children:[c("small",{class:"window",children:v?`${C(v[1]-v[0])} selected`:`${r(N[0],K/100,N[1])} to ${r(N[1],K/100,N[1])}`}),c("span",{class:"buttons",children:[Zt("+","Zoom in","+"),Zt("-","Zoom out","\u2212"),Zt("0","Show all","All"),c(Pt,{label:"Keys",children:c(we,{facts:Do})})]})]}),c("canvas",{class:"minimap",ref:l,style:{width:`${u}px`},onPointerDown:Ln,onPointerMove:Ln}),c("div",{class:"lanes",role:"application","aria-label":i.label,tabIndex:0,ref:s,style:{height:`${Math.min(h.height,i.tallest)+1}px`,maxHeight:`${h.height+1}px`},onScroll:x=>w(x.currentTarget.scrollTop),onKeyDown:Ar,onBlur:()=>j(null),children:c("div",{style:{height:`${h.height}px`},children:c("canvas",{ref:a,style:{height:`${m}px`},onPointerDown:Se,onPointerMove:Sr,onPointerUp:Cr,onPointerCancel:En,onPointerLeave:()=>L(null),onDblClick:x=>{let S=U(x)?.mark;_(S?Ze(p,pt(S),.3):y)},onWheel:Tr})})}),c(Dt,{tip:O??Nn??null,width:u}),c("div",{class:"spoken","aria-live":"polite",children:Nn?.lines.join(". ")})]})}var Go=ct(0),Xo=ct(3);function _i(t,e){let{traces:n,name:o,cause:r,configDiffers:i}=t,s=Float64Array.from(o,(g,_)=>Math.max(...n.map(({duration:b})=>b[_]))),a=s.filter(g=>g>0),l=a.length?a.reduce((g,_)=>g+_,0)/a.length:1e3,f=new Float64Array(o.length);for(let g=0;g<o.length;g++)s[g]<=0&&(s[g]=l),g&&(f[g]=f[g-1]+s[g-1]);let u=g=>t.labels[o[g]],m=g=>[u(g),...n.map(({id:_,duration:b},w)=>`${e[w]}: ${_[g]<0?"missing":`${C(re(b[g]))}, id ${_[g]}`}`),...r[g]<0?[]:[`cause: ${t.causes[r[g]]}`],...i[g]?["launched differently"]:[]],h=g=>n.some(({id:_})=>_[g]<0),p=g=>h(g)?xn:i[g]?Xo:Go,d=n.flatMap(({id:g,duration:_},b)=>{let w={start:f,duration:s.map((v,k)=>_[k]<0?v:_[k]),label:u,describe:m,colour:p};return Ge(w,[e[b]],v=>g[v]<0?-1:0)}),y={start:f,duration:s,describe:m,colour:p,label:g=>t.causes[r[g]]??""};return d.push(...Ge(y,["not in every trace"],g=>h(g)?0:-1)),{lanes:d,start:f,widths:s,extent:Xe(d)}}function Yo({link:t,aligned:e,labels:n,selection:o}){let{lanes:r,start:i,widths:s,extent:a}=t.once("lanes",()=>_i(e,n)),[l,f,u]=[o.name.value?.name,o.cause.value,o.stretch.value],m=$(()=>{if(!l&&!f)return null;let[d,y]=[e.names.indexOf(l??""),e.causes.indexOf(f??"")];return Uint8Array.from(e.name,(g,_)=>+((!l||g===d)&&(!f||y>=0&&e.cause[_]===y)))},[e,l,f]),h=(d,y)=>{o.stretch.value=y<d?null:{first:d,last:y,span:[i[d],i[y]+s[y]],count:i.length}},p=[[Go,"in every trace"],[xn,"missing from some"],[Xo,"launched differently"]];return c(A,{children:[c(Bt,{label:"Aligned dispatches",lanes:r,extent:a,masks:new Map(r.map(({layer:d})=>[d,m])),span:u?.span??null,chosen:null,tallest:300,onSpan:([d,y])=>h(Math.max(Y(i,d)-1,0),Y(i,y)-1),onChoose:d=>h(d?.span??0,d?.span??-1)}),c("div",{class:"tools faint",children:[p.map(([d,y])=>c("span",{children:[c("i",{class:"swatch",style:{background:d}}),y]},y)),c("span",{children:["Dispatches lie end to end, without the gaps between them.",e.of>i.length&&` Of ${R(e.of)}, only the unmatched and their neighbours are drawn.`]})]})]})}var Vt=class{name=D(null);cause=D(null);stretch=D(null);clear(){ne(()=>{this.name.value=this.cause.value=this.stretch.value=null})}};function vi(t){let e=new Vt;return oe(()=>{let n=e.stretch.value,o={name:e.name.value?.name,cause:e.cause.value};t.select(o,()=>n&&new Uint8Array(n.count).fill(1,n.first,n.last+1))}),e}function yi({steps:t,about:e,selection:n}){let o=Math.max(...t.flatMap(({before:l,after:f})=>[l,f]),1),r=$(()=>ae(t.length),[t.length]),i=(l,f,u)=>t[l].whole?c("b",{children:u(f)}):qe(f,u),s=[{title:`From ${e.labels[0]} to ${e.labels[t[0].to]}`,width:300,text:!0,cell:l=>t[l].whole?c("b",{children:t[l].label}):t[l].label},{title:"Dispatches",width:92,cell:l=>!!t[l].count&&i(l,t[l].count,R)},{title:"Kernel time",width:92,cell:l=>i(l,t[l].total_ns,C)},{title:"",width:140,grows:1,cell:l=>{let{before:f,after:u,whole:m}=t[l],h={left:`${99*Math.min(f,u)/o}%`,width:`${99*Math.abs(u-f)/o}%`};return c("span",{class:`scale ${m?"faint":u>f?"worse":"better"}`,children:c("i",{class:"step",style:h})})}}],{cause:a}=n;return c(te,{label:s[0].title,rows:r,columns:s,most:14,chosen:l=>!!a.value&&t[l].cause===a.value,onChoose:l=>{a.value=t[l].cause===a.value?null:t[l].cause}})}function Zo(t){return{...se("Kernel",e=>t[e].label,190,1),cell:e=>c(xe,{label:t[e].label,full:t[e].name})}}function xi({about:{differences:t,labels:e},selection:{name:n,cause:o}}){let r=$(()=>ae(t.length),[t]),i=u=>!!(n.value||o.value)&&(n.value?.name??t[u].name)===t[u].name&&(o.value??t[u].cause)===t[u].cause,s=n.value&&o.value?r.filter(i):[],a=new Set(Array.from(s,u=>`In ${e[t[u].trace]}: ${t[u].evidence}`)),l=[Zo(t),se("In",u=>e[t[u].trace],60),P("Count",u=>t[u].count,R),P("Time",u=>t[u].total_ns,C),se("Cause",u=>t[u].cause,130),se("Evidence",u=>t[u].evidence??"",200,2)];return c(A,{children:[c(te,{label:"Differences",rows:r,columns:l,sort:{title:"Count",descending:!0},chosen:i,onChoose:u=>{let m=s.includes(u);ne(()=>{n.value=m?null:t[u],o.value=m?null:t[u].cause})}}),[...a].map(u=>c("p",{class:"prose",children:u},u))]})}function wi({about:{kernels:t,labels:e},selection:{name:n}}){let o=$(()=>ae(t.length),[t]),r=[Zo(t),...e.map((s,a)=>P(`Calls in ${s}`,l=>t[l][`calls_${a}`],R,92)),...e.map((s,a)=>P(`Time in ${s}`,l=>t[l][`total_ns_${a}`],C,92))],i=s=>t[s].name===n.value?.name;return c(te,{label:"Kernels",rows:o,columns:r,chosen:i,onChoose:s=>{n.value=i(s)?null:t[s]}})}function ki({link:t,about:e,selection:n}){if(!e.aligned)return c("p",{class:"empty",children:"There are no single dispatches to align."});let o=t.watch("aligned");return o.value?c(Yo,{link:t,aligned:o.value,labels:e.labels,selection:n}):c(ie,{state:o})}function Jo({link:t,about:e,part:n}){let o=t.once("selection",()=>vi(t)),{name:r,cause:i,stretch:s}=o,a={about:e,selection:o},l=m=>!n||n===m,f=e.labels.map((m,h)=>e.bridge.filter(p=>p.to===h)).filter(m=>m.length),u=[["Kernels",c(wi,{...a},"kernels")]];return e.differences.length&&u.unshift(["Not in every trace",c(xi,{...a},"differences")]),c("div",{onKeyDown:m=>m.key==="Escape"&&o.clear(),children:[c("p",{class:"faint",children:e.sources.join(" \xB7 ")}),c(be,{warnings:e.warnings}),l("overview")&&e.paragraphs.map(m=>c("p",{class:"prose",children:m.join(" ")},m)),l("bridge")&&f.length>0&&c(Re,{title:"Bridge",children:f.map(m=>c(yi,{steps:m,...a},m[0].to))}),(n?n==="lanes":e.aligned)&&c(Re,{title:"Aligned",children:c(ki,{link:t,...a})}),l("differences")&&c(Rt,{tabs:u}),c("div",{class:"tools",children:[r.value&&c(me,{text:r.value.label,onClear:()=>{r.value=null}}),i.value&&c(me,{text:`cause ${i.value}`,onClear:()=>{i.value=null}}),s.value&&c(me,{text:X(s.value.last-s.value.first+1,"dispatch","dispatches"),onClear:()=>{s.value=null}})]}),r.value&&l("differences")&&c(Be,{text:r.value.name})]})}var Qo=`/* The theme's colours, and text. */
:host {
  all: initial;
  display: block;
  color-scheme: light;
  --text: #1d2330;
  --faint: #626b7a;
  --accent: #2368b8;
  --bar: #5b97d6;
  --paper: #fff;
  --worse: #c4501b;
  --better: #1d6fb8;
  --line: #8884;
  --wash: #8881;
  --chosen: #4c8fd92b;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
:host([data-dark]) {
  color-scheme: dark;
  --text: #e4e6ea;
  --faint: #9aa1ac;
  --accent: #6cb0f5;
  --paper: #1b1d21;
  --worse: #f59a63;
  --better: #6cb0f5;
  --wash: #8882;
}
* {
  box-sizing: border-box;
  scrollbar-width: thin;
}
.view {
  color: var(--text);
  font:
    13px / 1.45 system-ui,
    -apple-system,
    "Segoe UI",
    "Liberation Sans",
    sans-serif;
  font-variant-numeric: tabular-nums;
  /* The view takes its width from the cell, and never widens it. */
  container-type: inline-size;
  padding: 2px 2px 8px;
}
p,
dl,
dd,
ol,
h3 {
  margin: 0;
  padding: 0;
}
p {
  margin: 4px 0;
  overflow-wrap: anywhere;
}
h3 {
  font-size: inherit;
  font-weight: 600;
  margin: 8px 0 4px;
}
b {
  font-weight: 600;
}
small,
.faint {
  color: var(--faint);
  font-size: 12px;
}
code,
.name,
.code {
  font: 12px var(--mono);
}
.code {
  white-space: pre;
  tab-size: 4;
}
.prose {
  max-width: 100ch;
}
.worse {
  color: var(--worse);
  font-weight: 600;
}
.better {
  color: var(--better);
  font-weight: 600;
}
.empty {
  color: var(--faint);
  padding: 10px 8px;
}
.warning {
  padding: 4px 10px;
  border-left: 3px solid #e09a1a;
  background: #e09a1a22;
}
:focus-visible {
  outline: 2px solid var(--accent);
  outline-offset: -1px;
}
`;var er=`/* Buttons, fields, menus, sections and tabs. */
button,
input,
select {
  font: inherit;
  color: inherit;
  accent-color: var(--accent);
}
button,
select,
input[type="search"],
.menu > summary {
  height: 26px;
  padding: 0 8px;
  border: 1px solid var(--line);
  border-radius: 5px;
  background: none;
  line-height: 24px;
}
button,
summary,
label {
  cursor: pointer;
}
button:hover,
.menu > summary:hover {
  background: var(--wash);
}
button:disabled {
  opacity: 0.4;
  cursor: default;
}
button[aria-pressed="true"] {
  background: var(--chosen);
  border-color: var(--accent);
}
option {
  background: var(--paper);
}
select {
  max-width: min(340px, 75cqw);
}
input[type="checkbox"] {
  margin: 0 2px 0 0;
  vertical-align: -2px;
}
input[aria-invalid="true"] {
  border-color: var(--worse);
}
label {
  white-space: nowrap;
}
.tools {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px 12px;
  margin: 8px 0;
}
.tools .end {
  margin-left: auto;
}
.search,
.buttons {
  display: inline-flex;
  align-items: center;
  gap: 4px;
}
.search input {
  max-width: 70cqw;
  width: 190px;
}
.chip {
  display: inline-flex;
  gap: 6px;
  max-width: min(380px, 100%);
  border-color: transparent;
  border-radius: 13px;
  padding: 0 10px;
  background: var(--chosen);
}
.chip span {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.menu {
  position: relative;
}
.menu > summary {
  list-style: none;
}
.menu > div,
.tooltip {
  position: absolute;
  z-index: 5;
  padding: 6px 10px;
  border: 1px solid var(--line);
  border-radius: 6px;
  background: var(--paper);
  box-shadow: 0 4px 14px #0003;
}
.menu > div {
  right: 0;
  display: grid;
  gap: 3px;
  width: max-content;
  max-width: 90cqw;
  max-height: 300px;
  overflow: auto;
  margin-top: 3px;
  outline: 0;
}
.tooltip {
  max-width: min(420px, 60%);
  pointer-events: none;
  font-size: 12px;
  overflow-wrap: anywhere;
}
.section {
  margin-top: 12px;
}
.section > summary {
  font-weight: 600;
  margin-bottom: 4px;
  width: fit-content;
}
.section > summary::marker {
  color: var(--faint);
  font-size: 10px;
}
.tabs {
  display: flex;
  flex-wrap: wrap;
  margin-top: 12px;
  border-bottom: 1px solid var(--line);
}
.tabs button {
  height: 30px;
  padding: 0 12px;
  border: 0;
  border-radius: 0;
  color: var(--faint);
  font-weight: 600;
}
.tabs [aria-selected="true"] {
  color: var(--text);
  box-shadow: inset 0 -2px var(--accent);
}
@container (max-width: 560px) {
  .tabs button {
    padding: 0 7px;
  }
}
`;var tr=`/* What is drawn within cells, and the flame. */
.swatch {
  display: inline-block;
  width: 9px;
  height: 9px;
  margin-right: 7px;
  border-radius: 2px;
}
.share {
  display: flex;
  align-items: center;
  justify-content: end;
  gap: 8px;
}
.bar {
  width: 64px;
  height: 7px;
  flex: none;
  border-radius: 2px;
  background: var(--wash);
  overflow: hidden;
}
.bar i {
  display: block;
  height: 100%;
  background: var(--bar);
}
.histogram {
  width: 100%;
  height: 16px;
  vertical-align: middle;
  fill: var(--bar);
  border-bottom: 1px solid var(--line);
}
.scale {
  position: relative;
  display: block;
  height: 26px;
}
.scale i {
  position: absolute;
  background: currentColor;
}
.scale .zero {
  top: 0;
  bottom: 0;
  width: 1px;
  background: var(--line);
}
.scale .interval {
  top: 12px;
  height: 2px;
  opacity: 0.7;
}
.scale .point {
  top: 9px;
  width: 8px;
  height: 8px;
  margin-left: -4px;
  border-radius: 50%;
}
.scale .step {
  top: 6px;
  height: 14px;
  min-width: 2px;
  border-radius: 2px;
}
.flame {
  position: relative;
  overflow: hidden auto;
  max-height: 400px;
}
.flame button {
  position: absolute;
  height: 21px;
  padding: 0;
  border: 0;
  border-radius: 2px;
  box-shadow: inset -1px 0 var(--paper);
  overflow: hidden;
  font-size: 12px;
  line-height: 21px;
  text-align: left;
  text-indent: 4px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.flame button:hover {
  filter: brightness(1.08);
}
.flame .kernel {
  color: #14181f;
}
`;var nr=`/* Headline figures, lists of facts, and findings. */
.tiles {
  display: flex;
  flex-wrap: wrap;
  gap: 6px 44px;
  margin: 6px 0 10px;
}
.tiles dt {
  color: var(--faint);
  font-size: 12px;
}
.tiles b {
  display: block;
  font-size: 19px;
  line-height: 1.25;
}
.facts > div {
  display: grid;
  grid-template-columns: minmax(90px, 150px) 1fr;
  gap: 12px;
  padding: 1px 0;
}
.facts dt {
  color: var(--faint);
}
.facts dt,
.facts dd {
  overflow-wrap: anywhere;
  min-width: 0;
}
.finding {
  padding: 4px 10px;
  margin: 4px 0;
  border-left: 3px solid var(--bar);
  background: var(--wash);
  overflow-wrap: anywhere;
}
.finding summary {
  display: flex;
  justify-content: space-between;
  gap: 4px 16px;
}
.finding summary small {
  white-space: nowrap;
}
.finding summary small::after {
  content: " \u25B8";
}
.finding[open] summary small::after {
  content: " \u25BE";
}
@container (max-width: 560px) {
  .tiles {
    gap: 4px 20px;
  }
  .finding summary {
    flex-direction: column;
  }
}
`;var or=`/* Tables, and the panel of an opened row. */
.table {
  overflow: auto;
  position: relative;
  border-bottom: 1px solid var(--line);
}
.table [role="row"] {
  display: grid;
  grid-template-columns: var(--columns);
  height: 26px;
  min-width: var(--least);
  line-height: 26px;
}
.table .head {
  position: sticky;
  top: 0;
  z-index: 1;
  background: var(--paper);
  box-shadow: inset 0 -1px var(--line);
  color: var(--faint);
  font-size: 12px;
}
.table .head button {
  max-width: 100%;
  padding: 0;
  border: 0;
  background: none;
  overflow: hidden;
  text-overflow: ellipsis;
  vertical-align: top;
}
.table .head button:hover,
.table [aria-sort] {
  color: var(--text);
}
.table [aria-sort="descending"] button::after {
  content: " \u2193";
}
.table [aria-sort="ascending"] button::after {
  content: " \u2191";
}
.table .body {
  position: relative;
  min-width: var(--least);
  overflow: clip;
}
.table .body > div {
  position: absolute;
  width: 100%;
}
.table [role="row"] > div {
  padding: 0 8px;
  overflow: hidden;
  text-align: right;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.table [role="row"] > .text {
  text-align: left;
}
.choosable .body > div {
  cursor: pointer;
}
.table .body > div:hover {
  background: var(--wash);
}
.table .body > div[aria-selected="true"] {
  background: var(--chosen);
}
.table:focus-visible {
  outline: 0;
}
.table:focus-visible .active {
  outline: 2px solid var(--accent);
  outline-offset: -2px;
}
.details {
  margin-top: 8px;
  padding: 8px 12px 12px;
  border: 1px solid var(--line);
  border-radius: 6px;
}
.details .histogram {
  height: 56px;
}
.ends {
  display: flex;
  justify-content: space-between;
}
.panes {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(280px, 100%), 1fr));
  gap: 0 28px;
}
.scrolls {
  max-height: 170px;
  overflow: auto;
}
.copyable {
  display: flex;
  align-items: start;
  justify-content: space-between;
  gap: 12px;
}
.copyable code {
  max-height: 62px;
  padding-top: 5px;
  overflow: auto;
  overflow-wrap: anywhere;
}
.copyable button {
  flex: none;
}
`;var rr=`/* The timeline and the charts. */
.timeline,
.chart {
  position: relative;
}
.paper {
  overflow-x: auto;
  margin-top: 6px;
}
.timeline canvas {
  display: block;
  width: 100%;
}
.timeline .minimap {
  height: 22px;
  cursor: ew-resize;
  touch-action: none;
}
.timeline .tools {
  margin: -28px 0 4px 90px;
  justify-content: end;
  pointer-events: none;
}
.timeline .tools > * {
  pointer-events: auto;
}
.lanes {
  overflow: hidden auto;
  resize: vertical;
  border-bottom: 1px solid var(--line);
}
.lanes canvas {
  position: sticky;
  top: 0;
  touch-action: pan-y;
  cursor: crosshair;
}
.spoken {
  position: absolute;
  width: 1px;
  height: 1px;
  overflow: hidden;
  clip-path: inset(50%);
}
@container (max-width: 560px) {
  .timeline .window {
    display: none;
  }
}
`;var ir=[Qo,er,nr,tr,or,rr].join("");var qt=class t{constructor(e,n,o){this.link=e;this.about=n;this.work=o;o.copy.forEach((r,i)=>{r&&this.isCopy.add(o.dimensions.name.of[i])}),oe(()=>{let[r,i]=[this.dispatch.value,this.selected.value];e.select({},()=>r===null?i:new Uint8Array(o.group.length).fill(1,r,r+1))})}link;about;work;search=D($t);hideRuntime=D(!1);picks=D({});span=D(null);subset=D(null);dispatch=D(null);groupBy=D("name");selected=le(()=>this.isFiltered()?this.rowsOf(this.groupMask()):null);within=le(()=>{let[e,n]=[this.span.value,this.subset.value];if(!e&&!n)return null;let{duration:o,dispatches:r}=this.work,i=new Uint8Array(o.length);if(e&&r){let[{start:s},a,l]=[r,...e];for(let f=0;f<s.length&&s[f]<l;f++)s[f]+o[f]>a&&(i[f]=1)}else i.fill(1);if(n)for(let s=0;s<i.length;s++)i[s]&&!n.has(s)&&(i[s]=0);return i});sums=le(()=>{let e=this.within.value;return e?new st(this.work,e):this.link.once("all sums",()=>new st(this.work,null))});isCopy=new Set;static of(e,n){return e.once("store",async()=>new t(e,n,await e.section("work")))}isFiltered(){return[this.search.value.text,this.hideRuntime.value,this.span.value,this.subset.value].some(Boolean)||Object.keys(this.picks.value).length>0}clear(){ne(()=>{this.search.value={...this.search.value,text:""},this.picks.value={},this.span.value=this.subset.value=this.dispatch.value=null})}pick(e,n){let{[e]:o,...r}=this.picks.value;ne(()=>{this.picks.value=n===null||n<0||n===o?r:{...r,[e]:n},this.dispatch.value=null})}groupMask(e,n=!0){let{dimensions:o,copy:r,runtime:i}=this.work,{labels:s,full:a,of:l}=o.name,f=this.search.value.text?ze(this.search.value):null,u=f&&s.map((p,d)=>f(p)||f(a?.[d]??"")),m=Object.entries(this.picks.value).filter(([p])=>p!==e),h=this.hideRuntime.value;return new Uint8Array(r.length).map((p,d)=>{let y=h&&i[d]||!n&&r[d]||u&&!u[l[d]];return Number(!y&&m.every(([g,_])=>o[g].of[d]===_))})}rowsOf(e){let{group:n}=this.work,o=this.within.value?.slice()??new Uint8Array(n.length).fill(1);if(e.includes(0))for(let r=0;r<o.length;r++)o[r]&=e[n[r]];return o}totals(e,n){return this.link.once(`totals ${e} ${n}`,()=>le(()=>new Ot(this.sums.value,this.work.dimensions[e],this.groupMask(e,n)))).value}placeOf(e,n){return this.work.dimensions[e].of[this.work.group[n]]}labelOf(e,n){return this.work.dimensions[e].labels[this.placeOf(e,n)]}colour(e){return this.isCopy.has(e)?Fo:ct(e)}counters(){return this.about.sections.includes("counters")?this.link.watch("counters").value:void 0}};function De({link:t,spec:e,widest:n,onClick:o}){let r=J(null),i=J(null),s=J(o);s.current=o;let[a]=ke(r),[l,f]=I(null),u=t.watch("vega.js"),{text:m,faint:h,line:p,grid:d}=B(),y=n&&Math.max(Math.min(a,n),480);return nt(()=>{if(!u.value||!i.current)return;let g={labelColor:h,titleColor:m,titleFontWeight:500},_={background:"transparent",font:"system-ui, sans-serif",title:{color:m},axis:{...g,domainColor:p,tickColor:p,gridColor:d},legend:g,header:g,view:{stroke:null}},b=y?{width:y,autosize:{type:"fit-x",contains:"padding"}}:{};return u.value.draw(i.current,{...e,...b},_,{click:w=>s.current?.(w),tooltip(w,v){let k=r.current?.getBoundingClientRect();if(v==null||!k)return f(null);let O=typeof v=="object"?Object.entries(v).map(L=>L.join(": ")):[`${v}`];f({x:w.clientX-k.left,y:w.clientY-k.top,lines:O})}})},[u.value,e,y,m,h,p,d]),c("div",{class:"chart",ref:r,children:[!u.value&&c(ie,{state:u}),c("div",{class:"paper",ref:i}),c(Dt,{tip:l,width:a})]})}function Gt(t,e,n){let o=["x","y","z"].map(r=>t[`${e}_${r}`][n]);if(o.includes(-1))return R(re(t[e==="grid"?"blocks":"threads_per_block"][n]));for(;o.length>1&&o.at(-1)===1;)o.pop();return o.join(" \xD7 ")}function Xt(t,e){let n=s=>re(t[s][e]),o=t.limiter[e],r=o&&o!=="none"?` (${o.replace("_"," ")})`:"";return[["Grid",Gt(t,"grid",e)],["Block",Gt(t,"block",e)],["Registers",R(n("registers"))],["Shared memory",he(n("shared_bytes"))],["Scratch",he(n("scratch_bytes")||NaN)],["Occupancy limit",ee(n("occupancy"),"%")+r],["Size",he(n("bytes"))]].filter(([,s])=>s!=="\u2013")}var Sn=new WeakMap;function Cn(t,e){if(t)return Sn.has(t)||Sn.set(t,new Map(Array.from(t.place,(n,o)=>[n,t.value[o]]))),Sn.get(t)?.get(e)}function ar(t,e){let n=t?Y(t.place,e-1):0;return t?.place[n]===e?t.value[n]:void 0}function Yt(t,e){let n=t.counters();if(!n)return[];let{place:o,verdict:r}=n.verdicts,i=new Map(Array.from(o,(a,l)=>[a,r[l]])),s=n.fields.filter(a=>a.byName&&(!e||e(a.name,!!a.main))).map(({name:a,unit:l,meaning:f,byName:u})=>({...P(a,m=>Cn(u,m),m=>ee(m,l),Math.max(a.length*6.4+30,100)),hint:`${f} Over all dispatches of the kernel, whatever is selected.`}));return i.size?[se("Verdict",a=>i.get(a)??"\u2013",120),...s]:s}function sr({store:t,totals:e,label:n}){let{dimension:o}=e,{dispatches:r,blocks:i,dimensions:s}=t.work,a=o===s.name,l=$(()=>e.rows(n),[e,n]),f=t.dispatch.value,u=f!==null&&l.includes(f)?f:null,[m,h]=e.middleAndTail(n),p={least:e.least[n],median:m,p95:h,most:e.most[n]};return c("section",{class:"details","aria-label":"Details",children:[c(Be,{text:o.full?.[n]??o.labels[n]}),c("div",{class:"panes",children:[(r||i)&&e.total[n]>=0&&c("div",{children:[c("h3",{children:"Durations"}),c(It,{counts:e.histogram(n,r?41:15),label:"Durations, on a logarithmic scale"}),c("small",{class:"ends",children:e.extent(n).map(d=>c("span",{children:C(d)},d))}),c("p",{children:Object.entries(p).filter(([,d])=>d>=0).map(([d,y])=>`${d} ${C(y)}`).join(" \xB7 ")})]}),(a||u!==null)&&c(Ei,{store:t,rows:u===null?l:Int32Array.of(u)}),(a||u!==null)&&c(Li,{store:t,name:n,dispatch:u})]}),r&&c(A,{children:[c("h3",{children:X(l.length,"dispatch","dispatches")}),c(te,{label:"Dispatches",rows:l,most:6,columns:Oi(t,a),chosen:d=>d===u,reveal:u??void 0,onChoose:d=>{t.dispatch.value=d===u?null:d}})]})]})}function Ei({store:t,rows:e}){let{dispatches:n}=t.work,o=$(()=>{let a=new Int32Array(n?.launches.limiter.length??0);if(n)for(let l of e)a[n.launch[l]]++;return a},[n,e]);if(!n)return null;let r=o.reduce((a,l,f)=>l>o[a]?f:a,0),i=o.filter(a=>a>0).length-1,s=Xt(n.launches,r);return s.length?c("div",{children:[c("h3",{children:["Launch"," ",i>0&&c("small",{children:["of ",R(o[r]),"; the rest have ",X(i,"other configuration")]})]}),c(we,{facts:s})]}):null}function Li({store:t,name:e,dispatch:n}){let o=(t.counters()?.fields??[]).flatMap(r=>{let i=n===null?Cn(r.byName,e):ar(r.byDispatch,n);return Number.isFinite(i)?[[r.name,ee(i,r.unit)]]:[]});return o.length?c("div",{children:[c("h3",{children:["Metrics ",c("small",{children:n===null?"of all its counted dispatches":"of this dispatch"})]}),c("div",{class:"scrolls",children:c(we,{facts:o})})]}):null}function Oi(t,e){let{dispatches:n,duration:o,dimensions:r}=t.work;if(!n)return[];let{id:i,start:s,launch:a,launches:l}=n,f=(m,h)=>{let p=t.link.once(`ranks ${m}`,()=>go(r[m].labels));return{title:Ie[m],width:h,grows:h,text:!0,key:d=>p[t.placeOf(m,d)],cell:d=>m==="name"?c(xe,{label:t.labelOf(m,d)}):t.labelOf(m,d)}},u=(m,h,p)=>({title:m,width:104,key:d=>re(l[p][a[d]]),cell:d=>Gt(l,h,a[d])});return[P("Id",m=>i[m],String,70),...s.length?[P("Start",m=>s[m],m=>m==null?"\u2013":de(m,100),116)]:[],P("Duration",m=>re(o[m]),C,84),...e?[]:[f("name",200)],u("Grid","grid","blocks"),u("Block","block","threads_per_block"),f("stream",130),...["line","op","range"].filter(m=>m in r).map(m=>f(m,m==="line"?64:120))]}var Ni=["Calls","Total","Share","Mean","Max","Durations","Verdict"];function Tn(t,e){let{labels:n,full:o}=t.work.dimensions[e];return{title:Ie[e],width:190,grows:1,text:!0,key:r=>n[r],cell:r=>c(xe,{label:n[r],full:o?.[r],colour:e==="name"?t.colour(r):void 0})}}function An(t){return{title:"Share",width:134,key:t,cell:e=>c(ko,{value:t(e)})}}function Pi(t,e){let{dispatches:n,blocks:o}=t.work,r=a=>`${C(e.least[a])} to ${C(e.most[a])}`,i={title:"Durations",width:96,hint:"From the shortest to the longest, on a logarithmic scale",key:a=>e.most[a]/e.least[a],cell:a=>e.total[a]>=0&&c(It,{counts:e.histogram(a,15),label:r(a)})},s=["Median","p95"].map((a,l)=>P(a,f=>e.middleAndTail(f)[l],C));return[P("Calls",a=>e.calls[a],R,e.allCalls<1e5?64:92),P("Total",a=>e.total[a],C),An(a=>e.share(a)),P("Mean",a=>e.mean(a),C),...n?s:[],P("Min",a=>e.least[a],C),P("Max",a=>e.most[a],C),...n||o?[i]:[]]}function lr({store:t}){let{dimensions:e,copy:n}=t.work,o=je(Ni),r=je(!n.includes(0)),[i,s]=[t.groupBy.value,t.dispatch.value],a=t.totals(i,r.value||s!==null&&!!n[t.work.group[s]]),l=t.picks.value[i]??(s===null?void 0:t.placeOf(i,s)),f=[...Pi(t,a),...i==="name"?Yt(t):[]],u=(m,h)=>{o.value=h?[...o.value,m]:o.value.filter(p=>p!==m)};return c(A,{children:[c("div",{class:"tools",children:[c(ve,{label:"Group by",value:i,options:Object.entries(Ie).filter(([m])=>m in e),onChange:m=>{t.groupBy.value=m}}),n.includes(1)&&c(Pe,{label:"Include copies",checked:r.value,onChange:m=>{r.value=m}}),c("small",{class:"end",children:X(a.present.length,"row")}),c(Pt,{label:"Columns",children:f.map(({title:m})=>c(Pe,{label:m,checked:o.value.includes(m),onChange:h=>u(m,h)},m))})]}),c(te,{label:"Kernels",rows:a.present,columns:[Tn(t,i),...f.filter(({title:m})=>o.value.includes(m))],sort:{title:"Total",descending:!0},chosen:m=>m===l,reveal:l,onChoose:m=>t.pick(i,m)}),l!==void 0&&a.present.includes(l)&&c(sr,{store:t,totals:a,label:l})]})}var cr=3e3,Ri="abs(datum.value) >= 1e4 ? format(datum.value, '.4~s') : format(datum.value, ',.4~r')";function Fi(t,e){let{place:n,value:o}=t.byDispatch??{place:[],value:[]},r=Array.from(n,(a,l)=>l).filter(a=>!e||e[n[a]]);if(r.length<=cr)return[r,r.length];let i=Math.ceil(2*r.length/cr),s=new Set;for(let a=0;a<r.length;a+=i){let l=r.slice(a,a+i).sort((f,u)=>o[f]-o[u]);s.add(l[0]).add(l[l.length-1])}return[[...s],r.length]}function Ii({store:t,field:e}){let n=t.selected.value,[o,r]=$(()=>Fi(e,n),[e,n]),i=$(()=>{let s=o.map(a=>{let[l,f]=[e.byDispatch?.place[a]??0,e.byDispatch?.value[a]],u=t.colour(t.placeOf("name",l));return{row:l,value:f,colour:u,kernel:t.labelOf("name",l),shown:ee(f,e.unit)}});return{data:{values:s},height:190,mark:{type:"circle",size:s.length<300?55:18,opacity:1,cursor:"pointer"},encoding:{x:{field:"row",type:"quantitative",title:"Order of dispatch",axis:{tickMinStep:1,format:",d",grid:!1},scale:s.length?{zero:!1,nice:!1,padding:10}:{domain:[0,1]}},y:{field:"value",type:"quantitative",title:e.unit??"unit not given",axis:{labelExpr:Ri,tickCount:5},scale:s.length?{}:{domain:[0,1]}},color:{field:"colour",type:"nominal",scale:null},tooltip:[{field:"kernel"},{field:"shown",title:"value"}]}}},[t,e,o]);return c(A,{children:[c(De,{link:t.link,spec:i,widest:1400,onClick:({row:s})=>{typeof s=="number"&&(t.dispatch.value=s)}}),r>o.length&&c("p",{class:"faint",children:["Of ",R(r)," values, the highest and lowest of each run of neighbours are drawn."]})]})}function ur({store:t}){let e=t.link.watch("counters"),n=je("");if(!e.value)return c(ie,{state:e});let{fields:o,leftOut:r}=e.value,i=o.find(({name:f})=>f===n.value)??o[0],s=t.totals("name",!1),a=o.some(({main:f})=>f),l=Yt(t,(f,u)=>u||!a||f===i.name);return c(A,{children:[i&&c("div",{class:"tools",children:[c(ve,{label:"Show",value:i.name,options:o.map(({name:f})=>[f,f]),onChange:f=>{n.value=f}}),c("small",{children:i.meaning??"A counter, as the source recorded it."})]}),i?.byDispatch&&c(Ii,{store:t,field:i}),l.length>0&&c(te,{label:"Metrics",rows:s.present,columns:[Tn(t,"name"),P("Total",f=>s.total[f],C),...l],most:8,chosen:f=>f===t.picks.value.name,reveal:t.picks.value.name,onChoose:f=>t.pick("name",f)}),l.length>0&&t.isFiltered()&&c("p",{class:"faint",children:"A kernel's metrics cover all its dispatches, whatever is selected."}),r>0&&c("p",{class:"faint",children:["For ",X(r,"metric or counter","metrics and counters"),", single values are too many to show here. trace.plot.counter(name) draws them."]})]})}function fr({store:t}){let e=t.link.watch("roofline"),{full:n=[]}=t.work.dimensions.name,o=Ke(()=>{let[i,{present:s}]=[t.picks.value.name,t.totals("name",!1)];return t.isFiltered()?Array.from(s).filter(a=>i===void 0||a===i):null}).value,r=$(()=>{if(!e.value||!o)return e.value;let s={condition:{test:{field:"name",oneOf:["",...o.map(l=>n[l]??"")]},value:.9},value:.15},a=e.value.layer.map(l=>l.mark.type==="circle"?{...l,encoding:{...l.encoding,opacity:s}}:l);return{...e.value,layer:a}},[e.value,o,n]);return r?c(De,{link:t.link,spec:r,widest:900,onClick:({name:i})=>typeof i=="string"&&t.pick("name",n.indexOf(i))}):c(ie,{state:e})}function $n(t,e){return`${C(t.duration[e])}, from ${de(t.start[e],100)}`}function pr(t,e,n){let o=t.count?.[e]??1;return o===1?null:[`${R(o)} merged`,$n(t,e),`together ${C(t.busy?.[e])}`,`the longest is ${n}`]}function mr(t){let{dimensions:e,dispatches:n,blocks:o,duration:r}=t.work,{name:i,stream:s}=e,a=o?.group??t.work.group,l=o??{start:n?.start??new Int32Array,duration:r},f=i.labels.map((p,d)=>t.colour(d)),u=p=>i.labels[i.of[a[p]]],h={...l,label:u,describe:p=>{let d=[u(p),$n(l,p)];if(n){let _=Xt(n.launches,n.launch[p]).slice(0,2);_.length&&d.push(_.map(([b,w])=>`${b.toLowerCase()} ${w}`).join(", "))}let g=["line","range","op"].flatMap(_=>e[_]?.labels[e[_].of[a[p]]]??[]).filter(_=>!_.startsWith("(no "));return pr(l,p,d[0])??(g.length?[...d,g.join(" \u203A ")]:d)},colour:p=>f[i.of[a[p]]]};return{layer:h,lanes:Ge(h,s.labels,p=>s.of[a[p]])}}function hr({spans:t,items:e,lanes:n}){let{item:o}=t,r=e.name.map((a,l)=>{let f=e.line[l]<0?"":`${e.line[l]}  `;return f?f+(a??""):a??e.kind[l]??""}),i=r.map(jt),s={...t,pale:!0,colour:a=>Wt(i[o[a]]),label:a=>r[o[a]],describe:a=>{let l=e.shapes[o[a]];return pr(t,a,r[o[a]])??[r[o[a]],$n(t,a),...l?[`shapes ${l}`]:[]]}};return{layer:s,lanes:Ge(s,n.label,a=>e.lane[o[a]])}}function dr({spans:t,items:e,lanes:n,launchedBy:o},r){let i=f=>n.thread[e.lane[t.item[f]]],[s,a,l]=[t.start[r],t.start[r]+t.duration[r],i(r)];return f=>{let u=o?.[f]??-1;return u===r||u>=0&&t.start[u]>=s&&t.start[u]<a&&i(u)===l}}function br({spans:t,items:e,lanes:n,launchedBy:o},r){let i=e.name.map(l=>l===r),s=new Float64Array(n.label.length).fill(-1/0),a=new Uint8Array(t.item.length);return t.item.forEach((l,f)=>{let u=n.thread[e.lane[l]];i[l]&&(s[u]=Math.max(s[u],t.start[f]+t.duration[f])),a[f]=+(t.start[f]<s[u])}),l=>!!a[o?.[l]??-1]}var gr=22,_r=t=>t.replace(/ #\d+$/,"");function Ui(t,e){let{name:n,line:o}=t.work.dimensions,r=new Set,{rows:i}=t.sums.value;t.groupMask().forEach((l,f)=>{l&&i.size(f)&&r.add(`${o?.numbers?.[o.of[f]]??-1} ${_r(n.labels[n.of[f]])}`)});let s=new Uint8Array(e.depth.length),a=[];return e.depth.forEach((l,f)=>{if(a.length=l,a.push(f),e.kind[f]==="kernel"&&r.has(`${e.line[a[0]]} ${e.name[f]}`))for(let u of a)s[u]=1}),s}async function Di(t,e,n){let{dimensions:o}=t.work,[r,i]=[e.kind[n],e.name[n]??""];if(r==="line"||r==="stack"){let s=o[r]?.numbers?.indexOf(e.line[n])??o[r]?.labels.indexOf(i)??-1;s!==t.picks.value[r]&&t.pick(r,s)}else if(r==="kernel"){let s=o.name.labels.map(a=>_r(a)===i);t.subset.value={text:`every ${i}`,has:a=>s[t.placeOf("name",a)]}}else if(t.about.sections.includes("host")){let s=await t.link.section("host");s.launchedBy&&(t.subset.value={text:`launched in any ${i}`,has:br(s,i)})}}function vr({store:t}){let e=t.link.watch("flame");return e.value?c(Hi,{store:t,nodes:e.value}):c(ie,{state:e})}function Hi({store:t,nodes:e}){let n=J(null),[o]=ke(n),[r,i]=I(null),{depth:s,start:a,total:l,kind:f,label:u,calls:m}=e,h=$(()=>Array.from(s).reduce((k,O,L)=>Math.max(k,a[L]+l[L]),0),[e]),[p,d]=r===null?[0,h]:[a[r],l[r]],y=t.isFiltered()?Ui(t,e):null,{labels:g}=t.work.dimensions.name,_=$(()=>new Map(g.map((k,O)=>[k,O])),[g]);Ye.value;let b=[],w=0;for(let k=0;k<s.length;k++){let O=Math.max(a[k]-p,0)/d*o,L=Math.min(a[k]+l[k]-p,d)/d*o;if(L-O<2)continue;w=Math.max(w,s[k]);let T=f[k]==="kernel",j=`${u[k]}
${C(l[k])}, ${lt(l[k]/h)}, ${X(m[k],"call")}`,N={left:`${O}px`,width:`${L-O}px`,top:`${s[k]*gr}px`,background:T?t.colour(_.get(u[k])??g.length+8):Wt(jt(u[k])),opacity:y&&!y[k]?.35:1},K=()=>{i(k),Di(t,e,k)};b.push(c("button",{type:"button",class:T?"kernel":"",style:N,title:j,"aria-label":j,tabIndex:L-O>24?0:-1,onClick:K,children:L-O>24&&u[k]},k))}return c(A,{children:[c("div",{class:"tools",children:[c("button",{type:"button",disabled:r===null,onClick:()=>{i(null),t.subset.value=null},children:"Zoom out"}),c("small",{children:[r===null?`${C(h)} of kernels and copies in the whole trace, under what launched them.`:`${ye(u[r],80)}: ${C(d)}, ${lt(d/h)} of the whole trace.`,e.leftOut>0&&` The ${R(e.leftOut)} shortest boxes are left out.`]})]}),c("div",{class:"flame",ref:n,style:{height:`${(w+1)*gr}px`},children:b})]})}var Wi=3;function yr({store:t}){let{origin:e,tiles:n,warnings:o,findings:r,remarks:i}=t.about,[s,a]=I(!1),l=s?r:r.slice(0,Wi);return c("header",{children:[c("p",{class:"faint",children:e.join(" \xB7 ")}),c(Ut,{tiles:n}),c(be,{warnings:o}),l.map(f=>c(ji,{store:t,finding:f},f)),l.length<r.length&&c("button",{type:"button",onClick:()=>a(!0),children:X(r.length-l.length,"more finding")}),i.map(f=>c("p",{class:"faint",children:f},f))]})}function ji({store:t,finding:e}){let{line:n,op:o,name:r}=t.work.dimensions,i=[["line",e.line===null?-1:n?.numbers?.indexOf(e.line),`line ${e.line}`],["name",e.kernel===null?-1:r.labels.indexOf(e.kernel),"the kernel"],["op",e.op===null?-1:o?.labels.indexOf(e.op),`${e.op}`]];return c("details",{class:"finding",children:[c("summary",{children:[c("span",{children:[c("b",{children:[e.title,"."]})," ",e.message]}),c("small",{children:e.saving===null?"details":`could save up to ${C(e.saving)}`})]}),e.advice&&c("p",{children:e.advice}),e.evidence&&c("p",{class:"faint",children:e.evidence}),c("span",{class:"buttons",children:i.map(([s,a=-1,l])=>a>=0&&c("button",{type:"button","aria-pressed":t.picks.value[s]===a,onClick:()=>t.pick(s,a),children:["Select ",l]},s))})]})}function xr({store:t}){let e=t.link.watch("ranks"),[n,o]=I(0),r=t.work.dimensions.rank?.numbers,i=r?.[t.picks.value.rank],s=$(()=>{let a=e.value?.[n].spec;if(!a||i===void 0)return a;let l={condition:{test:{field:"rank",equal:i},value:1},value:.35};return{...a,encoding:{...a.encoding,opacity:l}}},[e.value,n,i]);return!e.value||!s?c(ie,{state:e}):c(A,{children:[c("div",{class:"tools",children:c(ve,{label:"Show",value:`${n}`,options:e.value.map(({title:a},l)=>[`${l}`,a]),onChange:a=>o(Number(a))})}),c(De,{link:t.link,spec:s,onClick:({rank:a})=>r&&t.pick("rank",r.indexOf(a))})]})}function wr({store:t}){let e=t.about.code??[],n=t.work.dimensions.line?.numbers??[],o=t.work.dimensions.line?t.totals("line",!0):null,r=new Map(Array.from(n,(b,w)=>[b<0?e.length:b-1,w])),i=new Map(t.about.memory.map(b=>[(b.line??e.length+1)-1,b])),s=e.length+Number(r.has(e.length)||i.has(e.length)),a=$(()=>ae(s),[s,o]),l=b=>r.get(b)??-1,f=(b,w)=>({...b,cell:v=>!!w(v)&&b.cell(v)}),u=b=>o?.share(l(b))??NaN,m=[P("GPU time",b=>o?.total[l(b)],C,88),An(u),P("Launches",b=>o?.calls[l(b)],R,84)],h=[P("Peak memory",b=>i.get(b)?.peak,he,108),P("Growth",b=>i.get(b)?.growth,b=>qe(b,he),92)],p=[{title:"Line",width:52,key:b=>-b,cell:b=>b<e.length&&c("small",{children:b+1})},{title:"Code",width:200,grows:1,text:!0,cell:b=>b<e.length?c("span",{class:"code",title:e[b],children:e[b]}):c("small",{children:"not tied to a line"})},...m.map(b=>f(b,w=>o?.calls[l(w)])),...i.size?h.map(b=>f(b,w=>i.has(w))):[]],d=t.picks.value.line,y=t.dispatch.value,g=d??(y===null||!o?void 0:t.placeOf("line",y)),_=$(()=>a.reduce((b,w)=>u(w)>(u(b)||0)?w:b,0),[]);return c(te,{label:"Source",rows:a,columns:p,most:12,chosen:b=>l(b)===g,reveal:g===void 0?_:a.find(b=>l(b)===g),onChoose:b=>o&&t.pick("line",l(b))})}var Ki=40;function kr({store:t}){let{link:e,about:n,work:o}=t,r=e.once("work layer",()=>mr(t)),i=n.sections.includes("host")?e.watch("host"):void 0,s=n.sections.includes("tracks")?e.watch("tracks"):void 0,[a,l]=[i?.value,s?.value],f=a&&e.once("host layer",()=>hr(a)),u=$(()=>[...r.lanes,...(l??[]).map(Lo),...f?.lanes??[]],[r,f,l]),m=$(()=>Xe(r.lanes.length?r.lanes:u),[r,u]),[h,p]=I(""),d=Ke(()=>{if(!o.blocks||!t.isFiltered())return t.selected.value;let v=t.groupMask();return Uint8Array.from(o.blocks.group,k=>v[k])}).value,y=({layer:v,span:k})=>{let O=a?.launchedBy;if(!O||!f)return[];let L=v===r.layer?[k]:[];for(let T=v===r.layer?-1:O.indexOf(k);T>=0&&L.length<Ki;T=O.indexOf(k,T+1))L.push(T);return L.filter(T=>O[T]>=0).map(T=>[{layer:f.layer,span:O[T]},{layer:r.layer,span:T}])},g=v=>{if(!v)return ne(()=>{t.dispatch.value=t.subset.value=null});if(v.layer===r.layer)o.blocks?t.pick("name",o.dimensions.name.of[o.blocks.group[v.span]]):t.dispatch.value=v.span;else if(a){let k=a.spans.item[v.span],[O,L]=[a.items.kind[k],a.items.name[k]??""],T=O==="user"?"range":O??"",j=o.dimensions[T];a.launchedBy&&T!=="line"&&T!=="stack"?t.subset.value={text:`launched in ${v.layer.label(v.span)}`,has:dr(a,v.span)}:j&&t.pick(T,j.numbers?.indexOf(a.items.line[k])??j.labels.indexOf(L))}},_=t.dispatch.value,b=_!==null&&_<r.layer.start.length,w=v=>BigInt(n.originNs)+BigInt(v);return c(A,{children:[u.length>0&&c(Bt,{label:"Timeline",lanes:u,extent:m,masks:new Map([[r.layer,d]]),span:t.span.value,chosen:b?{layer:r.layer,span:_}:null,tallest:300,arrows:y,onChoose:g,onSpan:v=>{o.blocks?p(`A span cannot filter merged blocks. To see it in detail: trace.filter(time=(${v.map(w).join(", ")}))`):ne(()=>{t.span.value=v,t.dispatch.value=null})}}),[i,s].map(v=>v&&!v.value&&(v.error||!u.length)&&c(ie,{state:v},v)),a?.mergedFrom&&c("p",{class:"faint",children:["The threads have ",R(a.mergedFrom)," events, so neighbours are merged into blocks and launches have no arrows."]}),h&&c("p",{role:"status",children:h})]})}var zi={kernels:"Kernels",flame:"Flame",counters:"Counters",roofline:"Roofline",ranks:"Ranks",about:"About"};function Bi({store:{about:t}}){let e=Object.entries(t.missing).map(([n,o])=>[`No ${n}`,o]);return c("div",{class:"prose",children:[c("h3",{children:"How this trace was made"}),c(we,{facts:t.facts}),e.length>0&&c("h3",{children:"What it lacks"}),c(we,{facts:e})]})}var Vi={overview:yr,source:wr,timeline:kr,kernels:lr,flame:vr,counters:ur,roofline:fr,ranks:xr,about:Bi};function Mr({store:t,part:e}){let{missing:n,warnings:o}=t.about,r=a=>{let l=Vi[a];return n[a]?c("p",{class:"empty",children:n[a]}):c(l,{store:t})},i=!n.kernels&&c(wo,{store:t}),s=Object.entries(zi).filter(([a])=>!n[a]);return c("div",{onKeyDown:a=>a.key==="Escape"&&t.clear(),children:e?c(A,{children:[e!=="overview"&&c(be,{warnings:o}),!["overview","about"].includes(e)&&!n[e]&&i,e==="timeline"&&!n.timeline?c(Re,{title:"Timeline",children:r(e)}):r(e)]}):c(A,{children:[r("overview"),i,!n.source&&c(Re,{title:"Source",children:r("source")}),!n.timeline&&c(Re,{title:"Timeline",children:r("timeline")}),c(Rt,{tabs:s.map(([a,l])=>[l,r(a)])})]})})}async function qi(t,e){let n=await t.section("about");switch(n.kind){case"chart":return c(De,{link:t,spec:n.spec});case"comparison":return c(Ao,{link:t,about:n,part:e.part});case"reconciliation":return c(Jo,{link:t,about:n,part:e.part});case"trace":return c(Mr,{store:await qt.of(t,n),part:e.part})}}async function Vc(t,e){let n=At.open(e),o=await qi(n,e).catch(a=>{throw n.close(e),a}),r=t.appendChild(document.createElement("div"));r.className="gpuprof-view",r.dataset.lmSuppressShortcuts="true";let i=r.attachShadow({mode:"open"}),s=Io(t,r);return cn(c(A,{children:[c("style",{children:ir}),c("div",{class:e.standalone?"view standalone":"view",children:o})]}),i),()=>{cn(null,i),s(),r.remove(),n.close(e)}}export{Vc as mount};
